import subprocess
import sys

import numpy as np
import pytest

from mmorbit.errors import MMOrbitError
from mmorbit.output_folder import LEDGER, OutputFolder


@pytest.mark.parametrize('sets_aside', [False, True])
@pytest.mark.parametrize('seed', range(5))
def test_no_order_of_events_loses_what_a_user_wrote(tmp_path, seed, sets_aside):
    rng, folder, theirs = np.random.default_rng(seed), tmp_path / 'out', {}
    folder.mkdir()
    for turn in range(40):
        out, file = OutputFolder(folder, sets_aside), folder / rng.choice(['a', 'b', 'c'])
        event, in_the_way = rng.choice(['edit', 'write', 'remove', 'move']), file.name in theirs
        if event == 'edit':
            file.write_bytes(theirs.setdefault(file.name, f'theirs {turn}'.encode()))
        elif event == 'move':
            folder = folder.move(tmp_path / f'out{turn}')
        elif in_the_way and not sets_aside:
            with pytest.raises(MMOrbitError, match=f'{file} is in the way.*--out'):
                out.write(file, b'ours') if event == 'write' else out.remove(file)
            assert file.read_bytes() == theirs[file.name]
        else:
            out.write(file, f'ours {turn}'.encode()) if event == 'write' else out.remove(file)
            assert out.wrote(file) == file.exists() == (event == 'write')
            if in_the_way:
                assert theirs.pop(file.name) in [
                    one.read_bytes() for one in folder.rglob('[abc]*') if one.is_file()
                ]


def test_a_link_is_never_ours(tmp_path):
    (out := OutputFolder(tmp_path)).write(file := tmp_path / 'a', b'same')
    file.rename(tmp_path / 'theirs')
    file.symlink_to(tmp_path / 'theirs')
    assert not out.wrote(file)


def test_a_ledger_that_was_cut_short_keeps_its_other_lines(tmp_path):
    OutputFolder(tmp_path).write(tmp_path / 'a', b'1')
    with (tmp_path / LEDGER).open('a') as ledger:
        ledger.write('["b", "12')
    OutputFolder(tmp_path).write(tmp_path / 'c', b'2')
    assert all(OutputFolder(tmp_path).wrote(tmp_path / name) for name in 'ac')


def test_a_lock_holds_against_other_processes_and_ends_with_its_own(tmp_path):
    program = (
        'import sys, pathlib; from mmorbit.output_folder import OutputFolder\n'
        "with OutputFolder(pathlib.Path(sys.argv[1])).locked('job'): print(flush=True), input()"
    )
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([sys.executable, '-c', program, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(MMOrbitError, match='Another job'), OutputFolder(tmp_path).locked('job'):
            pass
        holder.kill()
    with OutputFolder(tmp_path).locked('job'), OutputFolder(tmp_path).locked('job'):
        pass
