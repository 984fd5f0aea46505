from burstcal.asking.screens import ABANDONED_AFTER, Dealer, Question, compose


def numbers(screens):
    return [[each.number for each in screen.questions] for screen in screens]


def test_a_grid_has_one_guess_and_like_beside_like():
    rock, elsewhere = (0.5, 0.5, 0.1, 0.1), (0.1, 0.1, 0.1, 0.1)
    places = [("B", rock), ("A", rock), ("A", elsewhere), ("A", rock)]
    questions = [
        Question(k, "fox", 0.6, site, "a.jpg", box) for k, (site, box) in enumerate(places)
    ]
    screens = compose([Question(7), *questions, Question(8, "empty"), Question(9)])
    assert numbers(screens) == [[7], [2, 1, 3, 0], [8], [9]]
    assert [each.guess for each in screens] == [None, "fox", "empty", None]
    assert numbers(compose(questions, size=3)) == [[2, 1, 0], [3]]
    assert {each.guess for each in compose(questions, grids=False)} == {None}


def test_each_labeller_keeps_their_own_screens_until_they_leave():
    dealer, waiting = Dealer(), [Question(k) for k in range(5)]
    assert numbers(dealer.screens("Ann", waiting, 0)) == [[0], [1]]
    assert numbers(dealer.screens("Bo", waiting, 1)) == [[2], [3]]
    assert numbers(dealer.screens("Ann", waiting[1:], 2)) == [[1], [4]]
    assert numbers(dealer.screens("Cy", waiting[1:], 3)) == []
    assert numbers(dealer.screens("Cy", waiting[1:], ABANDONED_AFTER + 1.5)) == [[2], [3]]
    assert numbers(dealer.screens("Bo", waiting[1:], ABANDONED_AFTER + 1.6)) == []
    dealer.release("Ann")
    assert numbers(dealer.screens("Bo", waiting[1:], ABANDONED_AFTER + 1.7)) == [[1], [4]]


def test_a_second_look_goes_to_another_person_where_there_is_one():
    waiting = [Question(0, seen_by=("Ann",)), Question(1), Question(2)]
    assert numbers(Dealer().screens("Ann", waiting, 0)) == [[0], [1]]
    dealer = Dealer()
    dealer.screens("Bo", [], 0)
    assert numbers(dealer.screens("Ann", waiting, 0)) == [[1], [2]]
    assert numbers(dealer.screens("Bo", waiting, 0)) == [[0]]


def test_grids_that_are_held_turn_blind_when_grids_are_withheld():
    dealer, waiting = Dealer(), [Question(k, "fox") for k in range(3)]
    assert numbers(dealer.screens("Ann", waiting, 0)) == [[0, 1, 2]]
    assert numbers(dealer.screens("Ann", waiting, 1, grids=False)) == [[0], [1]]
