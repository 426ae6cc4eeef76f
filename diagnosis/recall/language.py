"""Tells English from other languages by script and by function words. Code, ids and odd words count for neither."""

import re

from ...memory.text import STOP_WORDS, words

_CODE = re.compile(r"`[^`\n]*`|\"[^\"\n]{0,200}\"|\S*[_/=<>{}@\\]\S*")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")
_LATIN = re.compile(r"[a-zA-Z]")

# The commonest words of other languages in the Latin script, less those that are also English words or names.
_FOREIGN = frozenset(
    words(
        """que qué cuál cuánto cuántos cuánta cuándo dónde cómo el los las una del por para es mi mis tengo dije fue
        pero está como tiene quel quelle quels est était mon mes je j'ai le les une des dans combien vous nous pas avec
        c'est qu'est sont où notre il et de la du wie ist mein meine meinem meinen ich und der das nicht habe wann wo
        welche viel wir ein eine für mit sind unser hoch ihr qual quanto quantos quando meu minha não eu uma você foi
        onde é che sono mio mia quale quanti ho non di della è wat mijn het een ik hoeveel niet zijn jaki jaka jest mój
        moja ile nie się czy vad är hur jag och mitt hvad hvor jeg ikke hva benim nedir kaç bir için berapa saya yang
        apa tidak tôi của là bao nhiêu không"""
    )
)
_IN_NAMES = frozenset(words("de del della des di du el il la las le les los das der et"))
"""These alone prove nothing: "Café de la Paix"."""
_ENGLISH = STOP_WORDS - {"a", "am", "an", "as", "do", "he", "her", "i", "in", "is", "me", "on", "so", "to", "was"}


def is_foreign(prose: str) -> bool:
    if prose.isascii() and _FOREIGN.isdisjoint(prose[:1000].lower().split()):
        return False
    typed = _CODE.sub(" ", prose[:1000])
    found = words(typed)
    english = sum(word in _ENGLISH for word in found)
    # A Chinese character or two says as much as a Latin word, which in such a message is often a product's name.
    if len(_OTHER_SCRIPT.findall(typed)) > max(1, len(_LATIN.findall(typed)) // 4, 6 * english):
        return True
    foreign = _FOREIGN.intersection(found)
    return not foreign <= _IN_NAMES and len(foreign) > max(1, english, len(found) // 12)
