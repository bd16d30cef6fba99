"""Tells a catalogue's messages from its other values, such as addresses and colours.

A value that could be either counts as prose: an untranslated label is the worse mistake, and the
pipeline protects what looks like code anyway.
"""

import re

_LONGEST_TECHNICAL = 2000  # Longer values are only checked for being one unbroken address or blob.
_PLACEHOLDER = re.compile(
    r"[%$#]?\{\{?[^{}]{0,80}\}\}?|\$t\([^()]{0,200}\)|@(?:\.\w{1,20})?:[\w.-]+|&#?\w{1,30};"
    r"|%#@\w{1,80}@|%(?:\(\w{1,80}\)|<\w{1,80}>|\d\d?\$)?[-+0#^_]?\d{0,3}(?:\.\d\d?)?l{0,2}"
    r"[A-Za-z@](?![A-Za-z])|</?[A-Za-z][^<>]{0,200}/>|</\w{1,20}>|<br>"
)
_BRANCHES = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select|choice\s*,\s*[-\d])")
_LENGTH = r"-?\d*\.?\d+(?:px|r?em|pt|v[hw]|dp|sp|fr|deg)"
_SUFFIX = (
    "png|jpe?g|gif|svg|webp|ico|icns|bmp|css|[cm]?jsx?|tsx?|json|ya?ml|xml|html?|md|txt|pdf|csv|zip"
    "|mp[34]|wav|ogg|ttf|otf|woff2?|exe|dll|jar|fxml|xib|nib|plist|properties"
)
_TECHNICAL = re.compile(
    "|".join(
        [
            r"(?:[A-Za-z][A-Za-z0-9+.-]*://|www\.|(?:mailto|tel|data|urn|classpath|file):)\S+",
            r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
            # "/month" and "and/or" are prose.
            r"(?:~|\.\.?)/\S*|/[\w.-]+[/.?#]\S*|(?:[A-Za-z]:|\\)\\(?:[^\\]*\\)*\S*",
            rf"[\w*@/\\.-]*\.(?:{_SUFFIX})",
            r"#(?:[0-9A-Fa-f]{3,4}|[0-9A-Fa-f]{6}|[0-9A-Fa-f]{8})|0x[0-9A-Fa-f]+",
            r"(?:rgba?|hsla?|oklch|var|calc|url|linear-gradient)\(.*\)",
            rf"(?:(?:0|auto) )*{_LENGTH}(?: (?:{_LENGTH}|0|auto|#\w+))*"
            r"(?: (?:solid|dashed|dotted)(?: #?\w+)?)?",
            r"(?:[a-z]+-)*(?:width|height|color|margin|padding|display|font|background|border|text)"
            r"(?:-[a-z]+)*: ?(?:[^;]+;(?: ?[a-z-]+: ?[^;]+;?)*+|" + _LENGTH + ")",
            r"[^;]*, ?(?:sans-serif|serif|monospace)",
            r"(?:application|audio|font|image|multipart|video)/[\w.+*-]*[.+*-][\w.+-]*"
            r"|(?:application|image|text)/(?:json|xml|pdf|png|jpeg|gif|plain|html|css|csv)",
            r"(?=[A-Fa-f-]*\d)[0-9A-Fa-f]{8}[0-9A-Fa-f-]*|(?=\D*\d)[A-Za-z0-9+/_-]{32,}=*",
            r"v?\d+(?:\.\d+)+(?:[-+][\w.]+)|v\d+(?:\.\d+)*|\d{4}-\d\d-\d\dT[\d:.+-]+Z?",
            r"[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+|[a-z]{2,}(?:[A-Z][a-z0-9]+)+",
            r"[a-z][\w-]+(?:\.[A-Za-z][\w-]+)+",
            r"[a-z]{2,3}(?:-(?:Han[st]|Latn|Cyrl|Arab))?-(?:[A-Z]{2}|419)|zh-Han[st]",
            r"ltr|rtl|(?i:utf-?(?:8|16)|iso-8859-\d+)|\^\S+\$|[-+]?[#\d,.]+[Ee][-+]?\d+",
            r"NaN|-?inf|#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)",
        ]
    ),
    re.ASCII,
)
_BLOB = re.compile(r"[!-~]+")
_QUOTED = re.compile(r"'[^']*'|\[[^\[\]]*\]")
_DATE_FIELD = re.compile(r"y+|Y+|M+|L+|d+|D+|Do|E+|H+|h+|m+|s+|S+|tt|[aATzZ]|z+|Z+|X+|f+")
_SURE_DATE = re.compile(r"yy|YY|MMM|EEE|LLL|ddd|[Hh]:mm|mm:ss|[MdD][-/.][MdD]")
_LITERALS = {"true", "false", "null"}
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Under a key that ends in one of these, a single lower-case word is a name for the program.
_NAMING_KEYS = frozenset(
    "id uuid slug icon class classname css color colour url uri href src path route locale lang "
    "font encoding charset align alignment variant".split()
)
_NAME = re.compile(r"[a-z0-9/#][a-z0-9/#:.-]*")
_KEYBOARD_KEYS = {"accesskey", "commandkey", "keycode", "mnemonic", "accelerator", "shortcut"}
_KEYSTROKE = re.compile(
    r"\w|F\d\d?|(?:(?:ctrl|control|cmd|meta|alt|shift|mod)[ +-]+)+\w+", re.IGNORECASE
)


def is_prose(value: str, key: str = "") -> bool:
    value = value.strip()
    words = value if _BRANCHES.search(value) else _PLACEHOLDER.sub(" ", value)
    if not any(map(str.isalpha, words)):
        return False
    if len(value) > _LONGEST_TECHNICAL:
        return not _BLOB.fullmatch(value)
    return not (_TECHNICAL.fullmatch(value) or _is_date_pattern(value) or _is_setting(value, key))


def _is_date_pattern(value: str) -> bool:
    if not _SURE_DATE.search(value):
        return False
    words = re.findall(r"[^\W\d_]+", _QUOTED.sub(" ", value))
    return all(_DATE_FIELD.sub("", word) == "" for word in words)


def _is_setting(value: str, key: str) -> bool:
    """Whether the key shows that the value is a setting. One that repeats its key is a label."""
    words = [word.lower() for word in _KEY_WORD.findall(key[-100:])] or [""]
    endings = {words[-1], "".join(words[-2:])}
    if endings & _KEYBOARD_KEYS:
        return bool(_KEYSTROKE.fullmatch(value))
    if value in words or value == key:
        return False
    return value in _LITERALS or bool(endings & _NAMING_KEYS and _NAME.fullmatch(value))
