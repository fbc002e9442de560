"""Easy slips in a first card game, and common changes to the ready-made games."""

import pytest

import oldmaid_sim as om


class HighCard(om.CardGame):
    """HighCard."""

    players: int = 2

    def deal(self, table):
        pass

    def take_turn(self, table):
        table.move(table.card(table.stock, 0), table.stock, table.pile(table.length))

    def is_over(self, table):
        return table.length == 2

    def winner(self, table):
        return 0 if top_rank(table, 0) > top_rank(table, 1) else 1


def top_rank(table, pile):
    return table.rank(table.card(table.pile(pile), 0))


def test_reading_ranks_in_a_deck_of_labels_warns():
    class Labelled(HighCard):
        def make_deck(self):
            return om.Deck.from_cards(["2C", "3C", "4C"])

    with pytest.warns(UserWarning, match="table.rank and table.suit are -1 for every card"):
        om.simulate(Labelled(), 5, rng=1)


def test_a_deck_that_would_not_be_dealt_is_refused():
    class Short(HighCard):
        deck = om.Deck.piquet()

    class Dealt(Short):
        def make_deck(self):
            return self.deck

    with pytest.raises(TypeError, match=r"Short\.deck would not be dealt"):
        om.simulate(Short(), 5, rng=1)
    assert om.simulate(Dealt(), 5, rng=1).games == 5


@pytest.mark.parametrize("annotations", [{}, {"hand_size": int}])
def test_a_value_in_place_of_a_method_is_refused(annotations):
    with pytest.raises(TypeError, match=r"Seven\.hand_size replaces a method"):
        type("Seven", (om.GoFish,), {"hand_size": 7, "__annotations__": annotations})


def test_a_docstring_that_is_only_the_name_is_not_repeated():
    assert HighCard().describe().count("HighCard") == 1


def test_go_fish_can_be_played_until_all_sets_are_down():
    class ToTheEnd(om.GoFish):
        def is_over(self, table):
            return sum([table.total("sets", seat) for seat in range(table.players)]) == 13

    games = om.records(ToTheEnd(strategy="remembers"), 20, rng=1, engine="reference")
    assert games["finished"].all()
    assert (games.filter(like="sets_").sum(axis=1) == 13).all()


def test_pig_finds_four_of_a_kind_anywhere_in_a_larger_hand():
    class Stacked(om.Pig):
        def deal(self, table):
            for seat, cards in enumerate([(0, 8, 9, 10, 11), (1, 2, 4, 5), (3, 6, 7)]):
                for card in cards:
                    table.move(card, table.stock, seat)

    played = om.replay(Stacked(players=3), 0, rng=1)
    assert (played.winner, played.length) == (0, 0)


def test_hand_sizes_are_not_drawn_for_a_game_without_hands():
    with pytest.raises(ValueError, match="no hand holds a card"):
        om.plot.hand_sizes(om.replay(HighCard(), 0, rng=1))


@pytest.mark.slow
def test_a_report_leaves_out_the_hand_sizes_of_a_game_without_hands(tmp_path):
    text = om.report(om.simulate(HighCard(), 20, rng=1), tmp_path).read_text(encoding="utf-8")
    assert "Who wins" in text
    assert "first_game" not in text
