"""How a user's own tables are read, and the options of ``convert``."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recbole_lcdr.settings.fields import Encoding, FilledListOf, ListOf, Section, Text, as_separator
from recbole_lcdr.settings.options import WritingOptions


class FileOptions(Section):
    """What to know of a user's table beyond what the file itself says."""

    user_column: Text | None = Field(description="Name of the user column; usual names are found by themselves")
    item_column: Text | None = Field(description="Name of the item column")
    rating_column: Text | None = Field(description="Name of the rating or click column; 'absent' if all are likes")
    time_column: Text | None = Field(description="Name of the time column; 'absent' to read no times")
    propensity_column: Text | None = Field(description="Name of the column with the chance that each row was shown")
    columns: FilledListOf[Text] | None = Field(description="The columns of a file with no header: user,item,rating")
    field_separator: Annotated[Text, BeforeValidator(as_separator)] | None = Field(
        description="The separator, if it is not a usual one"
    )
    positive_values: FilledListOf[Text] | None = Field(description="The values of a text rating column that are likes")
    skip_incomplete_rows: bool = Field(description="Drop and count rows without a user or an item")
    encoding: Encoding = Field(description="Text encoding of input files, such as cp1252")


class ConvertOptions(FileOptions, WritingOptions):
    """The tables to convert."""

    interactions: Any = Field(description="The log: text, Parquet, JSON lines or a workbook; one file or several")
    randomized: Any = Field(description="Rows whose items were drawn at random")
    users: Any = Field(description="Table of user features")
    items: Any = Field(description="Table of item features")
    users_header: FilledListOf[Text] | None = Field(description="The columns of a users file with no header: user,age")
    items_header: FilledListOf[Text] | None = Field(description="The columns of an items file with no header")
    categorical_columns: ListOf[Text] = Field(description="Features that look like numbers but are categories")
    skip_columns: ListOf[Text] = Field(description="Features to leave out")
