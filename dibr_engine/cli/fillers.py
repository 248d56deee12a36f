import click


@click.command()
def fillers() -> None:
    """List the installed fillers and their options."""
    from dibr_engine.defaults import VIDEO_FILLER
    from dibr_engine.registry import Registry

    registry = Registry.installed()
    names = [spec.name.lower() for spec, _ in registry.fillers]
    for spec, origin in sorted(registry.fillers, key=lambda entry: entry[0].name):
        notes = [f"fills {' and '.join(sorted(spec.fills)) or 'nothing'}", f"from {origin}"]
        notes += ["the default"] * (spec.name == VIDEO_FILLER)
        notes += ["UNUSABLE: the name is registered twice"] * (names.count(spec.name.lower()) > 1)
        click.echo(f"{click.style(spec.name, bold=True)}  ({'; '.join(notes)})\n    {spec.summary}")
        for name, field in spec.options.fields().items():
            default = "(required)" if field.is_required() else field.get_default(call_default_factory=True)
            click.echo(f"    {name}={default}  {field.description or ''}".rstrip())
    for name, cause in registry.broken.items():
        click.echo(f"{click.style(name, bold=True)}  (BROKEN)\n    {cause}")
