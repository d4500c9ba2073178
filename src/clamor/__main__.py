from clamor.cli import app

app(prog_name="clamor")
