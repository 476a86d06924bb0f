"""A column that holds another's text without case or accents, for searches."""

from typing import Any, TypeVar

from django.db import models

from common.text import fold

Row = TypeVar("Row", bound=models.Model)


class FoldedField(models.TextField[str, str]):
    """`folded_name = FoldedField()` follows `name`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"editable": False, "db_default": "", **options})

    @property
    def source(self) -> str:
        return self.name.removeprefix("folded_")

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        return fold(getattr(model_instance, self.source))


class FoldingQuerySet(models.QuerySet[Row]):
    """Keeps a model's folded columns in step through update(), which does not call pre_save()."""

    def update(self, **values: Any) -> int:
        for field in self.model._meta.fields:
            if isinstance(field, FoldedField) and isinstance(values.get(field.source), str):
                values[field.name] = fold(values[field.source])
        return super().update(**values)
