"""Draw docs/picture.svg, for the README, from a run in the playground."""

import re
import sys
from contextlib import closing
from io import StringIO
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT))

from tests.terminal import COLUMNS, Terminal  # noqa: E402

COMMANDS = (
    "agent-assistant install claude codex",
    "agent-assistant run review --range main..discount --seat cmd:stand-in",
)
# Rich's own page fetches a font, which a picture in a README may not do.
SVG_FORMAT = re.sub(r"(?s) *@font-face \{\{.*?\}\}\n", "", CONSOLE_SVG_FORMAT)


def main() -> None:
    console = Console(record=True, width=COLUMNS, file=StringIO())
    with closing(Terminal()) as terminal:
        for command in COMMANDS:
            console.print(Text(f"$ {command}", "bold green"))
            console.print(Text.from_ansi(terminal.run(command).rstrip()))
    picture = console.export_svg(title="agent-assistant", theme=MONOKAI, code_format=SVG_FORMAT, unique_id="picture")
    (CHECKOUT / "docs/picture.svg").write_text(picture, "utf-8")


if __name__ == "__main__":
    main()
