import typer

from governance.cli import channels

app = typer.Typer()
alerts = typer.Typer(help="List incidents and respond to them.", no_args_is_help=True)
alerts.add_typer(channels.app)
app.add_typer(alerts, name="alerts")
