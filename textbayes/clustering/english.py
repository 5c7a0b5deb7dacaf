"""What grouping and naming know about English words, beyond which are stop words."""

_OF_THE_WEB = """
    amazon asp aspx blog britannica browse click com comment contact copyright disambiguation ebay edu encyclopaedia
    encyclopedia facebook faq forum free google gov home homepage htm html http https inc index info information
    instagram link linkedin llc login ltd myspace net official online org page pdf php pinterest post profile reddit
    redirect search site twitter web website welcome wiki wikipedia www yahoo youtube
"""
_OF_DESCRIPTIONS = """
    add answer article available base best big call category check come complete contain content create day definition
    description detail different feature find first follow form full general get give go good great guide help high
    image include kind know known large last latest learn like list little locate long look main major make mean name
    need new news number offer old original overview part people photo picture popular provide read really refer
    relate resource result review right said say second section see set share small source special start take term
    thing time today top topic type update use various video view visit want way word work world write year
"""
_OF_DATES = """
    january february march april june july august september october november december
    jan feb mar apr jun jul aug sep oct nov dec
"""
_OF_REQUESTS = """
    come get give go good got hello hi know let like make need new please said say see take tell thank think try use
    want way
"""
_OF_ADDRESSES = "com edu gov htm html http https net org www"

WEB_WORDS = (_OF_THE_WEB + _OF_DESCRIPTIONS + _OF_DATES).split()
"""Words that turn up in search results on any topic. A hundred results are too few to tell that by counting."""
GENERAL_WORDS = (_OF_REQUESTS + _OF_ADDRESSES).split()
"""Words that turn up in any kind of text."""

NEGATIONS = ("cannot", "never", "no", "not")
_PARTICLES = ("down", "off", "out", "up")
_VERBS_WITH_IN = ("check", "log", "opt", "plug", "sign")
_LINKING_WORDS = ("a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with")


def is_particle(word: str, after: str) -> bool:
    """Whether a stop word completes the word before it, as in "top up" and "log in"."""
    return word in _PARTICLES or (word in ("in", "on") and after.startswith(_VERBS_WITH_IN))


def without_linking_ends(words: list[str]) -> list[str]:
    """The words, less any articles, prepositions and conjunctions at either end."""
    kept = [
        i
        for i, word in enumerate(words)
        if word.lower() not in _LINKING_WORDS or (i > 0 and is_particle(word.lower(), after=words[i - 1].lower()))
    ]
    return words[kept[0] : kept[-1] + 1] if kept else []
