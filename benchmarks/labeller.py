"""A simulated labeller, who knows a survey's labels and errs as people do."""

from dataclasses import dataclass, field

import numpy as np

from burstcal.survey.names import EMPTY

# Of the errors: a slip to any class, a miss, a look-alike.
USUAL, UNIFORM, ONLY_LOOK_ALIKES = (0.25, 0.35, 0.4), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Person:
    name: str = "simulated"
    errs: float = 0.0
    passes: float = 0.0  # the share of a grid's wrong guesses that they let stand
    mix: tuple[float, float, float] = USUAL
    repeats: float = 0.3  # the chance of repeating the last look's miss or look-alike


@dataclass
class Pictures:
    """What the sequences hold, and which of them have proved hard. Answers are sorted tuples."""

    truth: dict  # by sequence; () for an empty one
    classes: list  # those that a slip may name
    look_alike: dict
    random: np.random.Generator
    hard: dict = field(default_factory=dict)

    def shown_to(self, person, sequence, guess=None):
        true, chance = self.truth[sequence], self.random.random
        if guess is not None and chance() < person.passes:
            return () if guess == EMPTY else (guess,)
        last = self.hard.pop(sequence, None)
        if last is not None and chance() < person.repeats:
            return self.hard.setdefault(sequence, last)
        if chance() >= person.errs:
            return true
        way = self.random.choice(3, p=person.mix)
        if way == 0:
            return (str(self.random.choice(self.classes)),)
        alike = tuple(sorted({self.look_alike.get(name, name) for name in true}))
        answer = () if way == 1 else alike
        if answer != true:
            self.hard[sequence] = answer
        return answer


def look_alikes(truth, best, classes):
    """For each class, the one that the `best` score most confuses with it, either way round."""
    names = sorted({*classes, *(name for each in truth.values() for name in each)})
    place, confused = {name: k for k, name in enumerate(names)}, np.zeros((len(names),) * 2)
    for sequence, said in best.items():
        if said not in truth[sequence]:
            for name in truth[sequence]:
                confused[place[name], place[said]] += 1
    confused = confused + confused.T
    np.fill_diagonal(confused, -1)
    return {name: names[confused[k].argmax()] for name, k in place.items()}
