"""What a person can do to a document. Edits of different things merge; none is lost unseen."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import pydantic

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers.table import column_name
from layoutlm_jax.review.inbox import entered
from layoutlm_jax.review.inbox.content import TOP, Content, Slot
from layoutlm_jax.review.inbox.definitions import Name

Number = Annotated[int, pydantic.Field(ge=0, lt=2**62)]


class ConflictError(LayoutLMError):
    """The edit was made without seeing another, which it would have undone."""


class SetValue(pydantic.BaseModel):
    """From `words`, each a page and an index, or else from `text`. With neither, it is absent."""

    action: Literal["set"]
    place: Name = TOP
    label: Name
    text: str = pydantic.Field("", max_length=10_000)
    words: list[tuple[Number, Number]] = pydantic.Field([], max_length=2_000)
    page: Number | None = pydantic.Field(None, description="Where to look for the text")
    seen: Number = pydantic.Field(0, description="The version of the value that this replaces")


class PlaceRow(pydantic.BaseModel):
    """Moves a row, or adds a `new` one. With no `index`, it is deleted."""

    action: Literal["row"]
    place: str = pydantic.Field(pattern=r"^row-[a-z0-9]{1,32}$")
    index: Number | None
    new: bool = False
    seen: Number = pydantic.Field(0, description="The document's version")


class Approve(pydantic.BaseModel):
    action: Literal["approve", "reopen"]
    seen: Number = pydantic.Field(0, description="The document's version")


class Undo(pydantic.BaseModel):
    action: Literal["undo"]
    change: Number


Edit = Annotated[SetValue | PlaceRow | Approve | Undo, pydantic.Field(discriminator="action")]


class Change(NamedTuple):
    """A line of the history. `before` and `after` are slots, places of a row, or approvers."""

    action: str
    place: str | None = None
    label: str | None = None
    before: Any = None
    after: Any = None


@dataclasses.dataclass
class Editor:
    """Changes `content`, which is at `version`, in the name of `who`."""

    content: Content
    version: int
    who: str
    labels: Sequence[str]
    schema: Schema
    page: Callable[[int | None], Page]
    change: Callable[[int], Change]

    def apply(self, edit: Edit) -> Change:
        if isinstance(edit, SetValue):
            return self._set(edit)
        if isinstance(edit, PlaceRow):
            return self._place_row(edit.place, edit.index, edit.seen, edit.new)
        if isinstance(edit, Undo):
            return self._undo(self.change(edit.change))
        if edit.action == "approve" and edit.seen != self.version:
            raise ConflictError("The document has just changed. Look again, and then approve it.")
        return self._approve(self.who if edit.action == "approve" else "")

    def _set(self, edit: SetValue) -> Change:
        old = self._slot(edit.place, edit.label)
        is_link = edit.place in (self.content.links or ())
        label = old.fields[0].label if is_link and old.fields else edit.label
        if edit.words:
            words = [(self.page(number), index) for number, index in sorted({*edit.words})]
            if any(index >= len(page.words) for page, index in words):
                raise LayoutLMError("The page has no such word.")
            new = entered.picked(words, label, old.kind, self.content.conventions)
        else:
            text = edit.text.replace("|", "¦") if is_link else edit.text  # A link has one value.
            new = entered.typed(text, label, old, self.page(edit.page), self.content.conventions)
        if old.version != edit.seen and old.text != new.text:
            now = f'set this to "{old.text}"' if old.fields else "emptied this"
            raise ConflictError(f"Meanwhile, {old.by or 'the model'} {now}.")
        new.by, new.version = self.who, self.version + 1
        return self._put(edit.place, edit.label, new)

    def _slot(self, place: str, label: str) -> Slot:
        shown = self.content.shown(self.labels, self.schema)
        if place not in shown:
            raise ConflictError("Meanwhile, this row was deleted or read anew.")
        if label in shown[place]:
            return shown[place][label]
        outside = [] if place else [x for x in self.labels if x not in self.schema.rows]
        if label not in (self.schema.rows if place in self.content.rows else outside):
            raise ConflictError(f'There is no field "{label}" here any more.')
        return Slot(kind=self.schema.kind(label))

    def _put(self, place: str, label: str, new: Slot) -> Change:
        slots = self.content.slots[place]
        old, slots[column_name(label)] = slots.get(column_name(label), Slot()), new
        self.content.own_rows |= place in self.content.rows
        self.content.own_links |= place in (self.content.links or ())
        return Change("set", place, label, _plain(old), _plain(new))

    def _place_row(self, place: str, index: int | None, seen: int, new: bool) -> Change:
        rows, cells = self.content.rows, self.content.slots.setdefault(place, {})
        before = rows.index(place) if place in rows else None
        if not self.schema.rows:
            raise LayoutLMError("No field is a column of the rows. Define one first.")
        if before is None and (index is None or not new):
            raise ConflictError("Meanwhile, this row was deleted or read anew.")
        if index is None and (unseen := [x.by for x in cells.values() if x.version > seen]):
            raise ConflictError(f"Meanwhile, {unseen[0]} changed this row. Look at it again.")
        if before is not None:
            rows.remove(place)
        if index is not None:
            rows.insert(index := min(index, len(rows)), place)
        self.content.own_rows = True
        return Change("row", place, None, before, index)

    def _approve(self, who: str) -> Change:
        before, self.content.approved_by = self.content.approved_by, who
        return Change("approve", before=before, after=who)

    def _undo(self, change: Change) -> Change:
        place, label = change.place or TOP, change.label or ""
        if change.action == "set":
            if (now := self._slot(place, label)).version != change.after["version"]:
                raise ConflictError(f"{now.by or 'The model'} has changed {label} since.")
            return self._put(place, label, Slot.model_validate(change.before))
        if change.action == "row":
            cells = self.content.slots.get(place, {}).values()
            theirs = [slot.version for slot in cells if slot.by not in ("", self.who)]
            seen = 0 if theirs else self.version
            return self._place_row(place, change.before, seen, new=change.after is None)
        if change.action == "approve":
            return self._approve(self.who if change.before else "")
        raise LayoutLMError("Only a person's edit can be undone.")


def _plain(slot: Slot) -> dict[str, Any]:
    return slot.model_dump(mode="json")
