from pathlib import Path

import click
import msgspec

from agent_assistant.base.errors import UsageError
from agent_assistant.cli.output import count, echo_json, json_option


@click.command()
@click.argument("manifest", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout.")
@click.option("--prompt", default="", help="Text to put first.")
@json_option
def command(manifest: Path, output: Path | None, prompt: str, as_json: bool) -> None:
    """Join the files that a manifest names into one text for a reviewer.

    MANIFEST is JSON or YAML: {title, description?, excludes?: [glob], files: [{path, note?}]}. Paths are relative to
    the current folder, and folders recurse. Secrets are hidden. Ignored files, binaries and links that leave the
    project are left out and listed. The limits are 20,000 files and 32 MiB of text.

    \b
    Examples:
      agent-assistant bundle review.yaml -o bundle.md
      agent-assistant bundle review.json --prompt "Find the race" | less
    """
    from agent_assistant.runner.bundle.bundle import make_bundle
    from agent_assistant.runner.bundle.manifest import load_manifest
    from agent_assistant.runner.bundle.selection import left_out_lines

    if output and output.resolve() == manifest.resolve():
        raise UsageError(f"{output} is the manifest, and would be overwritten. Choose another output file.")
    bundle = make_bundle(Path.cwd(), load_manifest(manifest), prompt, output)
    data = bundle.text.encode(errors="replace")  # UTF-8 whatever the console's encoding, which would lose characters
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(data)
    if as_json:
        listed = {"files": msgspec.to_builtins(bundle.files), "left_out": bundle.left_out}
        echo_json(listed | ({"output": output} if output else {"text": bundle.text}))
        return
    if not output:
        click.echo(data, nl=False)
    summary = f"Bundled {count(len(bundle.files), 'file')}" + (f" into {output}." if output else ".")
    click.echo("\n".join([summary + " Left out:" * bool(bundle.left_out), *left_out_lines(bundle.left_out)]), err=True)
