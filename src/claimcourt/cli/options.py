"""What several commands say of the same option."""

from typing import Annotated, Literal

from typer import Option

TASK = "A task's id, an imported table's folder, or py:module:Line."

SheetName = Annotated[
    str | None, Option(metavar="NAME", help="The sheet to read, where several hold a table.")
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="For text not in UTF-8, UTF-16 or cp1252.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, Option(help="The decimal mark, where 1,234 could be read either way.")
]
Dates = Annotated[
    Literal["day", "month"] | None,
    Option(help="What comes first, where 01/02/2024 could be read either way."),
]
