"""Where Qwen Code would send the code, with the project's settings and without them."""

from pathlib import Path

from agent_assistant.assistants.known import spec_of
from agent_assistant.runner.seats.clis import project_choice
from agent_assistant.runner.seats.clis.headless import dig
from agent_assistant.runner.seats.clis.project_choice import Route, Settings, address, merged, read_choices

MODELS = ("OPENAI_MODEL", "QWEN_MODEL", "ANTHROPIC_MODEL", "GEMINI_MODEL", "GOOGLE_MODEL")


def require_same_provider(project: Path) -> None:
    user = spec_of("qwen").user_root()
    own = merged(*map(read_choices, (user / "settings.json", Path.home() / ".env", user / ".env")))
    advice = project_choice.copy_or_name(user, "qwen:MODEL")
    for start in project_choice.starts(project):
        choices = project_choice.read_each(start / ".qwen/settings.json", project_choice.nearest_env(start, ".qwen"))
        project_choice.require_same_route(_route, own, choices, advice)


def _route(settings: Settings) -> Route:
    def variable(*names: str) -> object:
        return next(filter(None, (dig(settings, "env", name) for name in names)), None)

    named = settings.get("model")  # older settings have the name itself here
    model = (dig(named, "name") if isinstance(named, dict) else named) or variable(*MODELS)
    provider = dig(settings, "security", "auth", "selectedType") or settings.get("selectedAuthType")
    provider = str(provider or ("openai" if variable("OPENAI_BASE_URL") else ""))
    server = dig(named, "baseUrl") or _listed_server(dig(settings, "modelProviders", provider), model)
    server = server or variable(f"{provider.partition('-')[0].upper()}_BASE_URL")
    server = server or dig(settings, "security", "auth", "baseUrl")
    return {"provider": provider, "model": model, "server": address(server)}


def _listed_server(listed: object, model: object) -> object:
    """With no model chosen, it takes the first."""
    entries = dig(listed, "models") or listed
    fitting = [one for one in entries if model in (None, dig(one, "id"))] if isinstance(entries, list) else []
    return dig(fitting[0], "baseUrl") if fitting else None
