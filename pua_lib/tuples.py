"""`typing.NamedTuple` for the modules that a hook loads.

Python's own compiles code for each class, which takes a sixth of a hook's time. This one also has
a quicker `_replace`, on which a replay spends much of its own.
"""

from collections import namedtuple
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

__all__ = ["NamedTuple"]

# The getter of a field knows only its place, so all classes can share those of one.
# None can have more fields than this has.
_WIDEST = namedtuple("_WIDEST", ["_"] * 80, rename=True)  # type: ignore[misc]
_MISSING = object()
_new = tuple.__new__


class _Fields(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
        kind = super().__new__(mcs, name, bases, body | {"__slots__": ()})
        if bases == (tuple,) or hasattr(kind, "_fields"):  # Our base, or a further subclass.
            return kind
        places = {field: at for at, field in enumerate(kind.__annotations__)}
        own = {
            **dict.fromkeys(("_fields", "__match_args__"), tuple(places)),
            "_field_defaults": {field: body[field] for field in places if field in body},
            "_blank": tuple(body.get(field, _MISSING) for field in places),
            "_needed": len(places.keys() - body.keys()),
            "_places": places,
            **{field: getattr(_WIDEST, f"_{at}") for field, at in places.items()},
        }
        for attribute, value in own.items():
            setattr(kind, attribute, value)
        return kind


class _Tuple(tuple, metaclass=_Fields):  # type: ignore[type-arg]
    _fields: ClassVar[tuple[str, ...]]
    _field_defaults: ClassVar[dict[str, object]]
    _blank: ClassVar[tuple[object, ...]]
    _needed: ClassVar[int]
    _places: ClassVar[dict[str, int]]

    def __new__(cls, /, *first: object, **named: object) -> Self:
        blank, given = cls._blank, len(first)
        if given == len(blank) and not named:
            return _new(cls, first)
        values, places = [*first, *blank[given:]], cls._places
        for name, value in named.items():
            if (at := places.get(name, -1)) < given:
                raise TypeError(f"{cls.__name__} cannot take {name!r}")
            values[at] = value
        if given > len(blank) or (given < cls._needed and _MISSING in values[: cls._needed]):
            raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
        return _new(cls, values)

    @classmethod
    def _make(cls, values: Iterable[object]) -> Self:
        if len(made := _new(cls, values)) != len(cls._fields):
            raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
        return made

    def _replace(self, /, **fields: object) -> Self:
        values, places = [*self], self._places
        try:
            for name, value in fields.items():
                values[places[name]] = value
        except KeyError as unknown:
            raise ValueError(f"{type(self).__name__} has no field {unknown}") from None
        return _new(type(self), values)

    __replace__ = _replace

    def _asdict(self) -> dict[str, object]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[object, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({fields})"


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = _Tuple
