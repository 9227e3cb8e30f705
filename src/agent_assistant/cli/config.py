import click

from agent_assistant.cli.output import echo_json, echo_table, json_option

# The seats are imported by each command, since the program's own --help imports this module.


def _keys(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from agent_assistant.runner.seats.config import all_options

    return [key for key in all_options() if key.startswith(start)]


key_argument = click.argument("key", shell_complete=_keys)


@click.group("config")
def command() -> None:
    """Show or change who takes each seat in a run.

    The keys are seats.lead, seats.executor, seats.reviewer, seats.adversary, seats.defender, seats.default (for
    every seat that is not set), api.url, api.key_variable and llama.url. "seats." may be left out.

    \b
    Examples:
      agent-assistant config set seats.default claude
      agent-assistant config set reviewer gemini:gemini-2.5-pro
      agent-assistant config show
    """


@command.command()
@json_option
def show(as_json: bool) -> None:
    """Show every setting, and the file that holds them.

    \b
    Example:
      agent-assistant config show --json
    """
    from agent_assistant.runner.seats import config
    from agent_assistant.runner.seats.config_file import config_path

    values = config.load_values()
    if as_json:
        echo_json({"path": config_path(), "settings": {key: values.get(key) for key in config.all_options()}})
    else:
        click.echo(config_path())
        echo_table((key, values.get(key, "(not set)")) for key in config.all_options())


@command.command("set")
@key_argument
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Change a setting.

    \b
    Examples:
      agent-assistant config set seats.executor codex
      agent-assistant config set llama.url http://127.0.0.1:11434/v1
    """
    from agent_assistant.packs import own_folders
    from agent_assistant.runner.seats import config

    with own_folders.editing_config():
        click.echo(f"{config.full_key(key)} = {config.set_value(key, value)}")


@command.command()
@key_argument
def unset(key: str) -> None:
    """Remove a setting.

    \b
    Example:
      agent-assistant config unset seats.executor
    """
    from agent_assistant.packs import own_folders
    from agent_assistant.runner.seats import config

    with own_folders.editing_config():
        click.echo(f"{config.full_key(key)} {'is no longer' if config.unset_value(key) else 'was not'} set")
