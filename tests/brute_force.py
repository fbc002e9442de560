"""Old Maid solved the slow way, over real hands and every deal, for tiny decks."""

from collections import Counter, defaultdict
from itertools import permutations

import numpy as np


def solve(game):
    """Loss and first out by seat, and the chance of each length."""
    players, deck = game.players, game.deck
    deals = Counter()
    for order in set(permutations(deck.cards)):
        hands = [[] for _ in range(players)]
        for position, card in enumerate(order[deck.hidden :]):
            hands[(game.deal_from + position) % players].append(card)
        deals[tuple(tuple(sorted(hand)) for hand in hands)] += 1

    loss, first_out, lengths = np.zeros(players), np.zeros(players), []
    mass = defaultdict(float)
    for hands, count in deals.items():
        share, late = count / deals.total(), game.discard != "at_once"
        mass[hands if late else discard(hands, share, first_out), game.first % players, late] += (
            share
        )
    while sum(mass.values()) > 1e-14:
        lengths.append(0.0)
        before, mass = mass, defaultdict(float)
        for (hands, turn, late), share in before.items():
            holding = [seat for seat in range(players) if hands[seat]]
            if len(holding) == 1:
                loss[holding[0]] += share
                lengths[-1] += share
                continue
            while not hands[turn]:
                turn = (turn + (1 if game.if_out == "next" else -1)) % players
            neighbour = holding[(holding.index(turn) + 1) % len(holding)]
            giver, taker = (turn, neighbour) if game.order == "offer" else (neighbour, turn)
            for card, chance in chances(game, hands, giver, taker):
                after = [list(hand) for hand in hands]
                after[giver].remove(card)
                after[taker].append(card)
                after = tuple(tuple(sorted(hand)) for hand in after)
                if late and taker == 0:
                    after = discard(after, share * chance, first_out)
                elif not late:
                    after = discard(after, 0, first_out)
                    if len(holding) == players and not all(after):
                        first_out[taker if after[giver] else giver] += share * chance
                mass[after, neighbour, late and taker != 0] += share * chance
    return loss, first_out, np.array(lengths)


def discard(hands, share, first_out):
    hands = tuple(
        tuple(card for card in sorted(set(hand)) if hand.count(card) % 2) for hand in hands
    )
    empty = [seat for seat, hand in enumerate(hands) if not hand]
    first_out[empty] += share / max(len(empty), 1)
    return hands


def chances(game, hands, giver, taker):
    everything = sum(hands, ())
    odd = (game.bluff[giver] if game.bluff else 1) / (game.read[taker] if game.read else 1)
    weights = [odd if everything.count(card) % 2 else 1 for card in hands[giver]]
    return [
        (card, weight / sum(weights)) for card, weight in zip(hands[giver], weights, strict=True)
    ]
