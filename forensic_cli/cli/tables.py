"""Tables on the terminal."""

from typing import TYPE_CHECKING

from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from forensic_cli.cli.terminal import stdout
from forensic_cli.text import printable

if TYPE_CHECKING:
    from forensic_cli.evaluation.tables import Table


def print_table(table: "Table") -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD)
    for heading in table.header:
        drawn.add_column(Text(printable(heading)), overflow="fold")
    for cells in table.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in cells))
    stdout.print(Text(printable(table.title), "bold"))
    stdout.print(drawn)
