"""Where Gemini CLI would send the code, with the project's settings and without them."""

from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.runner.seats.clis import project_choice
from agent_assistant.runner.seats.clis.headless import dig
from agent_assistant.runner.seats.clis.project_choice import Route, Settings, address, merged, read_choices

SWITCHES = {"GOOGLE_GENAI_USE_GCA": "oauth-personal", "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}
SERVERS = {"oauth-personal": "CODE_ASSIST_ENDPOINT", "vertex-ai": "GOOGLE_VERTEX_BASE_URL"}
API_KEY = "gemini-api-key"


def own_env_file() -> Path:
    user = spec_of("gemini").home()
    return user / ".gemini/.env" if (user / ".gemini/.env").is_file() else user / ".env"


def require_same_provider(project: Path) -> None:
    """A model that the seat names changes nothing here: the same names are served under each login."""
    user = spec_of("gemini").user_root()
    own = merged(read_choices(user / "settings.json"), read_choices(own_env_file()))
    advice = f"copy that choice to {user}, and resume. Or use another seat."
    for start in project_choice.starts(project):
        choices = project_choice.read_each(
            start / ".gemini/settings.json", project_choice.nearest_env(start, ".gemini")
        )
        project_choice.require_same_route(_route, own, choices, advice)


def _route(settings: Settings) -> Route:
    env = settings["env"]
    switched = next((login for name, login in SWITCHES.items() if env.get(name) == "true"), API_KEY)
    login = str(dig(settings, "security", "auth", "selectedType") or switched)
    return {
        "provider": login,
        "server": address(env.get(SERVERS.get(login, "GOOGLE_GEMINI_BASE_URL"))),
        "Google Cloud project": login != API_KEY and address(env.get("GOOGLE_CLOUD_PROJECT")),
    }
