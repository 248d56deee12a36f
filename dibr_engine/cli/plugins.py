"""Commands that other packages add, as entry points that name a `click.Command`."""

from importlib.metadata import entry_points
from typing import NoReturn

import click

from dibr_engine.errors import DibrError, one_line

GROUP = "dibr.commands"


class GroupWithPlugins(click.Group):
    """A plugin's command is imported only to run it or to list it. It cannot replace a built-in one."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *entry_points(group=GROUP).names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        for entry in entry_points(group=GROUP, name=cmd_name):
            try:
                command = entry.load()
                if not isinstance(command, click.Command):
                    raise TypeError(f"{entry.value} is not a click command")
            except (Exception, SystemExit) as error:
                return _broken(cmd_name, one_line(error))
            return command
        return None


def _broken(name: str, cause: str) -> click.Command:
    def fail() -> NoReturn:
        raise DibrError(f"the plugin behind {name} failed to load: {cause}")

    settings = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, settings, fail, help=f"BROKEN: {cause}")
