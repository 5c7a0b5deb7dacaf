"""English words that turn up in search results on any topic. A hundred results are too few to tell that by counting."""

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

COMMON_WORDS = (_OF_THE_WEB + _OF_DESCRIPTIONS + _OF_DATES).split()
