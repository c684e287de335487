from forensic_cli.cli.main import run

run()
