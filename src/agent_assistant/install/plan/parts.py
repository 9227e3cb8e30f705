"""Planning for our blocks and keys in files that belong to the user."""

import os
from functools import cached_property

from msgspec.structs import replace

from agent_assistant.assistants.wanted import Part
from agent_assistant.base.errors import Failure
from agent_assistant.base.formats import BLOCK, Address, format_of, is_element
from agent_assistant.install.plan.model import Consent, FileChange, Plan, Step, Want
from agent_assistant.install.plan.table import State, judge
from agent_assistant.install.state.record import Owned, Shared, address_of, digest, key_of

FOREIGN_BLOCK = "it already has a block with our markers, from another install or, through a link, another assistant"


def plan_shared_file(plan: Plan, path: str, wants: dict[str, Want[Part]], consent: Consent) -> None:
    recorded = plan.before.shared.get(path, Shared())
    everyone = {owner for want in wants.values() for owner in want.owners}
    everyone |= {owner for part in recorded.parts.values() for owner in part.owners}
    owners = tuple(name for name in plan.selected if name in everyone)
    if not owners:
        plan.after.shared[path] = recorded
        return
    try:
        edit = _Edit(plan, path, recorded, wants)
        edit.plan_parts(consent)
        change = edit.change()
    except Failure as cause:
        plan.steps.append(Step("blocked", path, owners, detail=f"it {str(cause).rstrip('.')}"))
        kept = recorded
    else:
        plan.steps += edit.steps
        plan.changes += [change] if change else []
        kept = edit.after
    if kept.parts:
        plan.after.shared[path] = kept


class _Edit:
    """The changes to one file, held apart from the plan until all of them have worked."""

    def __init__(self, plan: Plan, path: str, recorded: Shared, wants: dict[str, Want[Part]]) -> None:
        self.plan, self.path, self.wants = plan, path, wants
        self.real = plan.root.target_of(path)
        self.recorded = dict(recorded.parts)
        self.original = plan.root.read(path)
        if path in plan.restored:
            self.data, self.after = plan.restored[path], Shared()
        elif self.original is None:
            seed = next((want.output.seed for want in wants.values()), "")
            self.data, self.after = seed.encode(), Shared(seed=seed)
        else:
            self.data, self.after = self.original, replace(recorded, parts={})
        self.addresses = {key: address_of(key) for key in (*self.recorded, *wants)}
        lists = {address[:-1] for address in self.addresses.values() if is_element(address)}
        texts = format_of(path).read_all(self.data, {*self.addresses.values(), *lists})
        self.texts = {key: texts[address] for key, address in self.addresses.items()}
        self.edited: dict[str, Address] = {}  # where our entries are, now that the user has changed them
        for key, address in self.addresses.items():
            if is_element(address) and self.texts[key] is None:
                self._find_lookalike(key, texts[address[:-1]])
        self.steps: list[Step] = []
        self.to_write: dict[Address, str] = {}
        self.to_erase: list[Address] = []
        self.backup = ""

    def _find_lookalike(self, key: str, listed: str | None) -> None:
        """Our entry as the user has edited it, or their own that does the same. Neither is to be joined by ours."""
        from agent_assistant.install.plan.elements import includes, lookalikes

        for address, text in lookalikes(self.addresses[key], listed):
            is_another_of_ours = key_of(address) in self.addresses or address in self.edited.values()
            if key in self.recorded and not is_another_of_ours:
                self.texts[key], self.edited[key] = text, address
                return
            if key in self.wants and includes(text, self.wants[key].output.text):
                self.texts[key] = text
                return

    def plan_parts(self, consent: Consent) -> None:
        for key, want in self.wants.items():
            self._adopt(key, want)
        states = {key: self._judge(key) for key in self.addresses}
        leaving = {key: entry for key, entry in self.recorded.items() if key not in self.wants}
        asked = {key: want for key, want in self.wants.items() if want.offer and self._would_write(key, states[key])}
        refused = {key: want for key, want in asked.items() if not self._is_agreed(want, consent)}
        accepted = {key: want for key, want in asked.items() if key not in refused}
        states |= dict.fromkeys(refused, "unapproved")
        held: set[str] = set()
        if refused:
            from agent_assistant.install.plan.consent import entries_to_hold

            held = entries_to_hold(leaving, accepted, refused, consent)
        successors = {(want.pack, want.item): want for key, want in accepted.items() if key not in self.recorded}
        for key, entry in leaving.items():
            is_intact = self._hash(key) == entry.hash
            if (key in held or key in self.plan.held) and is_intact:
                states[key] = "held"
            elif entry.item.startswith("permission "):
                pass  # each rule stands alone, so none is another's next version
            elif entry.adopted and is_intact and (successor := successors.get((entry.pack, entry.item))):
                # A hook is found by all that it holds, so any change makes a new entry.
                states[key] = "unwanted"
                successor.inherits_adoption = True
            self._plan_unwanted(key, entry, states[key])
        for key, want in self.wants.items():
            self._plan_wanted(key, want, states[key])

    def _hash(self, key: str) -> str | None:
        text = self.texts[key]
        return None if text is None else digest(text.encode())

    def _judge(self, key: str) -> State:
        wanted = self.wants[key].hash if key in self.wants else None
        return judge(wanted, self._hash(key), self.recorded.get(key))

    def _adopt(self, key: str, want: Want[Part]) -> None:
        if key in self.recorded and self.recorded[key].is_users_to(want.pack):
            del self.recorded[key]
        if key in self.recorded or self._hash(key) != want.hash or self.plan.other_claim(self.path, self.real):
            return
        self.recorded[key] = want.entry(want.owners, adopted=not want.is_only_ours)
        self.plan.note_adoption(self.path, self.real, want.owners)
        if self.addresses[key] == BLOCK and not self.plan.root.user_text(self.path):
            self.after.seed = ""  # a file with nothing but our block goes with it

    def _would_write(self, key: str, state: State) -> bool:
        return state in ("missing", "outdated") or self._is_forced(key, state, self.wants[key].owners)

    def _is_forced(self, key: str, state: State, owners: tuple[str, ...]) -> bool:
        if not self.plan.force.covers(owners):
            return False
        # A server or hook of the user's own is never replaced: its settings may be all that they have of a secret.
        is_foreign_block = state == "theirs" and self.addresses[key] == BLOCK
        return state == "edited" or (is_foreign_block and not self.plan.other_claim(self.path, self.real))

    def _is_agreed(self, want: Want[Part], consent: Consent) -> bool:
        from agent_assistant.install.plan.consent import runs_already

        assert want.offer
        if want.offer.obstacle:
            return False
        return runs_already(want, self._intact) or consent.approve(want.item, want.offer.runs)

    @cached_property
    def _intact(self) -> dict[str, str]:
        """The text of each of our entries that is as we wrote it."""
        return {key: self.texts[key] or "" for key, entry in self.recorded.items() if self._hash(key) == entry.hash}

    def _plan_wanted(self, key: str, want: Want[Part], state: State) -> None:
        recorded = self.recorded.get(key)
        step = self._step(key, state, want.owners, want.item)
        if state == "unapproved" and want.offer:
            step = replace(step, runs=want.offer.runs)
            if want.offer.obstacle:
                step = replace(step, state="blocked", detail=f"{want.item} is left out: {want.offer.obstacle}")
        self.steps.append(step)
        if step.is_kept:
            self.after.parts |= {key: recorded} if recorded else {}
            return
        if state == "theirs":
            self.after.replaced = self.texts[key]
        if key in self.edited:
            self.to_erase.append(self.edited[key])
        if state != "current":
            self.to_write[self.addresses[key]] = want.output.text
        self.after.parts[key] = self.plan.entry_for(want, recorded, state)

    def _plan_unwanted(self, key: str, recorded: Owned, state: State) -> None:
        address = self.edited.get(key, self.addresses[key])
        if others := self.plan.other_owners(recorded.owners):
            self.after.parts[key] = replace(recorded, owners=others)
            return
        if state == "gone":
            return
        step = self._step(key, state, recorded.owners, recorded.item or _name(address))
        self.steps.append(step)
        if state == "left":
            return
        if step.is_kept:
            self.after.parts[key] = recorded
        elif self.after.replaced is not None:
            self.to_write[address] = self.after.replaced
        else:
            self.to_erase.append(address)

    def _step(self, key: str, state: State, owners: tuple[str, ...], item: str) -> Step:
        step, is_block = Step(state, self.path, owners, item), self.addresses[key] == BLOCK
        if self._is_forced(key, state, owners):
            self.backup = self.backup or self.plan.backup_for(self.path, same_as=self.original)
            return replace(step, backup=self.backup)
        if state == "edited" and not is_block:
            return replace(step, detail=f"you edited our {item}")
        if state == "theirs" and is_block:
            return replace(step, detail=self.plan.other_claim(self.path, self.real) or FOREIGN_BLOCK)
        if state == "held":
            return replace(step, detail=f"the {item} that you agreed to stays until you agree to its pack's change")
        return step

    def change(self) -> FileChange | None:
        data, editor = self.data, format_of(self.path)
        if self.to_erase:
            data, self.after.undo = editor.erase_all(data, self.to_erase, self.after.undo)
        if self.to_write:
            data, self.after.undo = editor.write_all(data, self.to_write, self.after.undo)
        is_back_to_seed = self.after.seed is not None and digest(data) == digest(self.after.seed.encode())
        result = None if is_back_to_seed and not self.plan.root.is_link(self.path) else data
        if result == self.original or (self.original is None and is_back_to_seed):
            return None
        if self.original is not None and os.stat(self.real).st_nlink > 1:
            raise Failure("has hard links, which replacing it would break; use symbolic links")
        for other in self.plan.changes:
            if other.shared and self.plan.root.target_of(other.path) == self.real:
                raise Failure(f"is the same file as {other.path}, which gets the change")
        return FileChange(self.path, self.original, result, shared=True, backup=self.backup)


def _name(address: Address) -> str:
    """For a part that no item wants any longer."""
    return "always-on rules" if address == BLOCK else f"entry in {'.'.join(address).partition('.[]')[0]}"
