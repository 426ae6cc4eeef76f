from ..stories import read_dialogues, read_stories
from .cases import examples
from .decisions import fit_scorers
from .learning import save_scorers
from .wording import fit_classifier, lines, save_classifier

stories = [*read_stories("development"), *read_dialogues()]
save_classifier(fit_classifier(stories, lines("other")))
save_scorers(fit_scorers(list(examples(stories))))
