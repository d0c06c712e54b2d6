"""Go through the chains in order, and rule on each formula."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from graders.diagnosis.derivation import sentences
from graders.diagnosis.derivation.claims import Claim, Ruling
from graders.diagnosis.derivation.comparing import PLAIN, holds
from graders.diagnosis.derivation.formulas import Formulas
from graders.diagnosis.derivation.glossary import Glossary, symbol_of
from graders.diagnosis.derivation.ruling import (
    assigns_operand,
    holds_if_symmetric,
    rule,
    rule_on_definition,
    unreadable,
)
from graders.diagnosis.derivation.setting import F, Setting
from graders.diagnosis.derivation.sheet import Chain, Sheet, Side
from graders.notation import Node, NotationError, free_indices, name, number, symbols

# A false formula is tried under every reading, which costs many times what a true one does.
MOST_FAULTS = 20


@dataclass
class _Thread:
    """A chain that a later line may continue."""

    head: Node | None  # None if it could not be read
    last: Node | None
    is_aside: bool = False


class Judge:
    def __init__(self, sheet: Sheet, setting: Setting) -> None:
        self.sheet, self.setting = sheet, setting
        self.formulas = Formulas(sheet, setting)
        self.glossary = Glossary(
            setting, self.formulas.differentiated, has_sums=self.formulas.has_sums
        )
        self.rulings: list[Ruling] = []
        self._threads: list[_Thread] = []
        self._mentions: list[tuple[Chain, Node]] = []
        self._definitions: list[tuple[Chain, Claim]] = []
        self._defined_early: set[Side] = set()
        self._special_cases: set[int] = set()  # lines such as "for n = 2, ..."
        self._is_solving = False

    def run(self) -> list[Ruling]:
        for *scales, step in self.formulas.steps:
            with suppress(NotationError):
                for scale in scales:
                    self.glossary.define(name(scale), number(1))
                self.glossary.define(name(step), self.setting.direction)
        chains = self.sheet.chains
        for place, chain in enumerate(chains):
            if sum(ruling.mark in ("wrong", "unreadable") for ruling in self.rulings) > MOST_FAULTS:
                message = f"marking stops here, after more than {MOST_FAULTS} faulty formulas"
                return [*self.rulings, unreadable(chain.sides[0], NotationError(message))]
            later = chains[place + 1 :]
            self._look_ahead(chain, later)
            if chain.sides[0].relation:
                self._extend(self._continued(chain), chain, chain.sides)
            elif len(chain.sides) > 1 or (later and later[0].sides[0].relation):
                self._begin(chain)
            elif sentences.only_mentions(self.sheet, chain, may_carry_on=not self._result):
                self._mention(chain, chains[place - 1])
            else:
                self._lone(chain, is_last=not later)
        if not any(ruling.is_result for ruling in self.rulings):
            self._find_result()
        return sorted(self.rulings, key=lambda ruling: ruling.side.start)

    def _tree(self, side: Side) -> Node | None:
        if side in self.formulas.errors:
            self.rulings.append(unreadable(side, self.formulas.errors[side]))
        return self.formulas.trees.get(side)

    def _claim(self, side: Side, head: Node, tree: Node, previous: Node | None = None) -> Claim:
        return Claim(side, head, tree, previous or head, self.glossary.definitions)

    @property
    def _result(self) -> Ruling | None:
        return next((r for r in self.rulings if r.is_result and r.mark == "right"), None)

    def _look_ahead(self, chain: Chain, later: Sequence[Chain], depth: int = 3) -> None:
        """Take in a "where r = ..." that comes after the formula that uses r."""
        trees, glossary = self.formulas.trees, self.glossary
        used = [trees[side] for side in chain.sides if side in trees]
        used = used[1:] if len(used) > 1 and symbol_of(used[0]) else used
        wanted = set().union(*map(symbols, used)) - self.setting.names - self.setting.stated.keys()
        wanted -= glossary.own.keys()
        for place, other in enumerate(later if wanted and depth else ()):
            head, body = trees.get(other.sides[0]), trees.get(other.sides[:2][-1])
            if len(other.sides) < 2 or other.sides[0].relation or not head or not body:
                continue
            symbol = symbol_of(head)
            is_near = other.sides[0].line <= chain.sides[-1].line + 1 and other.in_sentence
            is_due = symbol in wanted and (is_near or not glossary.knows(symbol))
            if is_due and glossary.would_define(head, body):
                self._look_ahead(other, later[place + 1 :], depth - 1)
                wanted.remove(symbol)
                with suppress(NotationError):  # it is reported when its turn comes
                    glossary.define(head, body)
                    self._defined_early.add(other.sides[1])

    def _begin(self, chain: Chain) -> None:
        first, *rest = chain.sides
        head = self._tree(first)
        last = self.formulas.trees.get(rest[-1]) if rest else None
        if head and last and self.glossary.is_new(last) and not self.glossary.unknown(head):
            self._define(chain, rest.pop(), last, head)  # Ax − b = r
        self._threads.append(_Thread(head, head, chain.is_aside))
        self._extend(self._threads[-1], chain, rest)

    def _define(self, chain: Chain, side: Side, head: Node, body: Node) -> None:
        try:
            if side not in self._defined_early:
                self.glossary.define(head, body)
        except NotationError as error:
            self.rulings.append(unreadable(side, error))
        else:
            claim = self._claim(side, head, body)
            self._definitions.append((chain, claim))
            self.rulings.append(rule_on_definition(self.glossary, claim))

    def _continued(self, chain: Chain) -> _Thread:
        """A line that starts with = continues the last main chain, or a neighbour that it fits."""
        if not self._threads:
            self._threads.append(_Thread(self.setting.target, self.setting.target))
        recent = self._threads[:-4:-1]
        main = next((thread for thread in recent if not thread.is_aside), recent[0])
        tree = self.formulas.trees.get(chain.sides[0])
        rivals = [
            t
            for t in recent
            if t.is_aside or (main.head and symbol_of(main.head) in self.glossary.own)
        ]
        if tree and any(thread is not main for thread in rivals):
            for thread in (main, *rivals):
                if thread.head and holds(self.glossary.scope, thread.head, tree):
                    return thread
        return main

    def _extend(self, thread: _Thread, chain: Chain, sides: Sequence[Side]) -> None:
        for side in sides:
            tree, head = self._tree(side), thread.head
            if tree is None or head is None:
                continue
            is_first = thread.last == head
            if side in self._defined_early or (is_first and self.glossary.would_define(head, tree)):
                self._define(chain, side, head, tree)
            else:
                self._judge(chain, self._claim(side, head, tree, thread.last))
            thread.last = tree

    def _judge(self, chain: Chain, claim: Claim) -> None:
        ruling = rule(self.glossary, claim, chain)
        if ruling.mark == "right":
            if ruling.claim and ruling.claim.head == F and ruling.is_exact:
                self.glossary.restate_objective(claim.tree)
        elif self._is_remark(chain, claim):
            return
        elif self._may_be_special_case(chain, claim):
            message = "this is not true as it stands; is it a remark on a special case?"
            ruling = unreadable(claim.side, NotationError(message))
        self.rulings.append(ruling)

    def _may_be_special_case(self, chain: Chain, claim: Claim) -> bool:
        """After a finished result, words that we cannot read may say "if A is symmetric"."""
        is_finished = any(
            r.is_result
            and r.mark == "right"
            and r.side not in chain.sides
            and r.claim
            and r.claim.reading == PLAIN
            and not free_indices(r.claim.head)
            for r in self.rulings
        )
        return is_finished and chain.in_sentence and holds_if_symmetric(self.setting, claim)

    def _is_remark(self, chain: Chain, claim: Claim) -> bool:
        """A denial, a supposition or an equation to be solved is no claim about every input."""
        if sentences.is_denied(chain):
            return True
        if symbol_of(claim.head) == "delta":
            return claim.tree in (number(0), number(1))
        if chain.in_sentence and assigns_operand(self.setting, claim):
            self._special_cases.add(claim.side.line)
        if claim.side.line in self._special_cases:
            return True
        is_supposed = sentences.is_supposed(self.sheet, chain)
        if not (result := next((r for r in self.rulings if r.is_result), None)):
            return is_supposed and holds_if_symmetric(self.setting, claim)
        self._is_solving |= claim.tree == number(0) or claim.head == name(self.setting.variable)
        self._is_solving |= sentences.turns_to_solving(self.sheet, result.side.start, chain)
        return is_supposed or self._is_solving

    def _lone(self, chain: Chain, *, is_last: bool) -> None:
        """A formula on a line of its own is the result, or else a step whose head is left out."""
        side = chain.sides[0]
        if (tree := self._tree(side)) is None:
            return
        heads = [thread.head for thread in self._threads[-1:] if thread.head]
        heads += [self.setting.target, F, *self.setting.milestones]
        if is_last and not self._result:
            heads = []
        head = next((head for head in heads if holds(self.glossary.scope, head, tree)), None)
        if head or is_last:
            self._threads.append(_Thread(head or self.setting.target, tree))
            self._judge(chain, self._claim(side, head or self.setting.target, tree))
        else:
            message = "say what this equals, as in df = ... or ∇f = ..."
            self.rulings.append(unreadable(side, NotationError(message)))

    def _mention(self, chain: Chain, before: Chain) -> None:
        """A formula in a sentence claims nothing, unless the sentence says what it is."""
        side, trees = chain.sides[0], self.formulas.trees
        if (tree := trees.get(side)) is None:
            return
        subject = trees.get(before.sides[0]) if len(before.sides) == 1 else None
        if subject and (order := sentences.order_of_derivative(self.sheet, before, chain)):
            for _ in range(order):
                subject = Node("derivative", (subject,), "∇")
            self._judge(chain, self._claim(side, subject, tree))
            return
        self._mentions.append((chain, tree))
        for head in self.setting.milestones if tree.args else ():
            if holds(self.glossary.scope, head, tree):
                self._judge(chain, self._claim(side, head, tree))
                return

    def _find_result(self) -> None:
        """The result may stand in a sentence, or under a name that the student chose."""
        target = self.setting.target
        candidates = [
            (chain, self._claim(chain.sides[0], target, tree), is_announced)
            for chain, tree in self._mentions[::-1]
            if (is_announced := sentences.is_announced(self.sheet, chain))
            or chain.sides[0].line == self.sheet.chains[-1].sides[-1].line
        ]
        for chain, claim in self._definitions[::-1]:
            head = claim.head.with_args(target) if claim.head.op == "index" else target
            is_customary = self.glossary.customary.get(claim.head.text) == target
            candidates.append((chain, self._claim(claim.side, head, claim.tree), is_customary))
        for chain, claim, is_meant in candidates:
            ruling = rule(self.glossary, claim, chain)
            if ruling.is_result and (ruling.mark == "right" or is_meant):
                self.rulings = [*(r for r in self.rulings if r.side != claim.side), ruling]
                return
