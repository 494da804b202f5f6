"""Firms, people and places, put together from syllables so that they are nobody's."""

from random import Random

_STARTS = "Bal Cor Dun Elv Fen Gar Hol Isk Jor Kel Lum Mor Nev Orr Pel Quil Ros Tam Ulv Wex".split()
_ENDS = "adon bexa comb dria exby fold gant ivar lox mund nith ovar quin tash ulo wyn".split()
_TRADES = (
    "Logistics Foods Engineering Media Health Motors Timber Software Packaging Consulting "
    "Plumbing Textiles Energy Printing Mining Retail Catering Freight Dental Security"
).split()
_LEGAL_FORMS = ("Pty Ltd", "Ltd", "Inc.", "LLC", "Limited", "Group", "& Co.", "PLC")
_STREETS = "Street Road Avenue Lane Drive Way Parade Court St Rd".split()


def firm(rng: Random) -> str:
    return f"{_name(rng)} {rng.choice(_TRADES)} {rng.choice(_LEGAL_FORMS)}"


def person(rng: Random) -> str:
    return f"{_name(rng)} {_name(rng)}"


def address(rng: Random) -> tuple[str, str]:
    street = f"{rng.randint(1, 480)} {_name(rng)} {rng.choice(_STREETS)}"
    return street, f"{_name(rng)} {digits(rng, 5)}"


def digits(rng: Random, count: int) -> str:
    return str(rng.randrange(10 ** (count - 1), 10**count))


def _name(rng: Random) -> str:
    return rng.choice(_STARTS) + rng.choice(_ENDS)
