"""Asks a decoding for each row's next ids, under the constraints that some rows have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dragoman.arrays import Array, Ids, np
from dragoman.boundary import Decoding, Rows
from dragoman.search.constraints import Constraint, both


def predict(
    decoding: Decoding,
    rows: Rows,
    k: int,
    constraints: Mapping[int, Constraint],
    guides: Mapping[int, Constraint],
) -> tuple[Ids, Array]:
    """Each row's next ids, [rows, any], with what each would add to its log-probability.

    They include the ids of a row's guide, which is left to mix them. An ensemble is one more
    `Decoding`, so search need not know of it.
    """
    guided = {row: both(constraints.get(row), guide) or guide for row, guide in guides.items()}
    if not (constraints := {**constraints, **guided}):
        return decoding.step(rows, k)[:2]
    allowed, banned, rewards = {}, {}, {}
    for row, constraint in constraints.items():
        only, no = constraint.allowed(), constraint.banned()
        rewards[row] = {
            i: reward
            for i, reward in constraint.rewards().items()
            if i not in no and (not only or i in only)
        }
        # A rewarded id comes through `wanted` alone, or it could be a candidate twice.
        allowed[row], banned[row] = only, [*no, *rewards[row]]
    count = len(rows.slots)
    wanted = id_table(count, {row: list(rewarded) for row, rewarded in rewards.items()})
    rows = replace(
        rows, allowed=id_table(count, allowed), banned=id_table(count, banned), wanted=wanted
    )
    ids, log_probs, of_wanted = decoding.step(rows, k)
    if wanted is None:
        return ids, log_probs
    bonuses, penalties = np.full(wanted.shape, -np.inf), np.zeros((count, 1))
    for row, rewarded in rewards.items():
        bonuses[row, : len(rewarded)] = list(rewarded.values())
        penalties[row] = constraints[row].backoff_penalty()
    return np.hstack([ids, wanted]), np.hstack([log_probs - penalties, of_wanted + bonuses])


def id_table(count: int, lists: Mapping[int, Sequence[int]]) -> Ids | None:
    """[count, any] for `Rows`, from the lists of some rows."""
    if not (width := max(map(len, lists.values()))):
        return None
    table = np.full((count, width), -1, np.int32)
    for row, ids in lists.items():
        table[row, : len(ids)] = ids
    return table
