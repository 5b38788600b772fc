import csv
import json
import re
import shlex
import statistics
from xml.etree import ElementTree

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mmorbit
from label_writers import put, random_set, voc
from mmorbit.cli import main
from mmorbit.engine.cost import cost_of
from mmorbit.engine.torch_backend import built_model
from mmorbit.model_file.portable import read_description


@pytest.fixture
def harbours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voc(tmp_path / 'harbours', random_set(tmp_path / 'originals', 0, count=20))
    return tmp_path / 'harbours'


def test_the_guide_runs_as_written(root, harbours, monkeypatch, capsys, tmp_path):
    guide = (root / 'docs/research.md').read_text().partition('## Your own')[2]
    parts, config, shell = re.findall(r'```\w+\n(.*?)```', guide, re.DOTALL)
    put(tmp_path / 'my_parts.py', parts), put(tmp_path / 'mine.py', config)
    put(harbours / 'ImageSets/Main/test_inshore.txt', 'scène 4\nscène 8')
    monkeypatch.syspath_prepend(tmp_path)
    first, *repeated, last = re.findall(r'mmorbit ([^>\n]*)', shell)
    tiny = f'{shlex.quote(str(root))}/tests/tiny_sar_fast_config.py --epochs 2'
    assert main(shlex.split(first.replace('sar_fast', tiny))) == 0
    put(tmp_path / 'baseline.py', capsys.readouterr().out)
    for line in [*(one.replace('$seed', '0') for one in repeated), *repeated[2:]]:
        assert main(line.replace('$seed', '1').split()) == 0
    assert 'RandomGain' in (tmp_path / 'runs/mine_1/run_config.py').read_text()
    runs = sorted(tmp_path.glob('runs/*'))
    assert main(shlex.split(last.replace('runs/*', shlex.join(map(str, runs))))) == 0

    with open('work_dirs/comparison/table.csv', encoding='utf-8-sig') as file:
        baseline, mine = csv.DictReader(file)
    assert (baseline['run'], mine['run'], mine['runs']) == ('baseline_0', 'mine', '2')
    scores = [json.loads((run / 'metrics.json').read_bytes())['subsets'] for run in runs[1:]]
    assert float(mine['inshore/AP50']) == statistics.fmean(one['inshore']['AP50'] for one in scores)
    assert float(baseline['GMACs']) > float(mine['GMACs']) > 0 < float(mine['milliseconds'])
    assert float(baseline['parameters_M']) > float(mine['parameters_M']) > 0
    assert 'mine' in (tmp_path / 'work_dirs/comparison/training_loss.svg').read_text()


def test_folds_make_one_row_and_tensorboard_has_their_curves(root, harbours, tmp_path):
    (harbours / 'ImageSets/Main/test.txt').unlink()
    recipe, given = root / 'tests/tiny_sar_fast_config.py', dict(data=harbours, epochs=2)
    runs = [
        mmorbit.train(recipe, fold=f'{k}/2', work_dir=f'cv_{k}', tensorboard=k == 1, **given)
        for k in (1, 2)
    ]
    (row,) = mmorbit.compare(*runs, columns=['AP']).rows
    assert (row['run'], row['split']) == ('cv', 'val')
    assert row['AP'] == pytest.approx(statistics.fmean(run.scores['AP'] for run in runs))
    tests = mmorbit.test(runs[0]), mmorbit.test(runs[1], data=harbours)
    assert [one.split for one in tests] == ['test'] * 2
    assert sum(one.scores['images'] for one in tests) == 15
    (events,) = tmp_path.glob('cv_*/*/vis_data/events.*')
    logged = EventAccumulator(str(events)).Reload()
    assert logged.Scalars('score/AP')[-1].value == pytest.approx(runs[0].scores['AP'], abs=1e-4)
    assert logged.Scalars('loss')


def run_at(folder, ap, seed=0, rate=1):
    config = f'raise SystemExit\nrandomness = dict(seed={seed})\nlr = {rate}\n'
    put(folder / 'run_config.py', f'{config}work_dir = {folder.name!r}')
    put(folder / 'metrics.json', json.dumps(dict(split='test', images=9, AP=ap)))
    put(folder / 'training.json', json.dumps(dict(history=[dict(step=1, AP=ap)])))
    return folder


def test_only_seeds_are_averaged_and_no_config_is_run(tmp_path):
    runs = [run_at(tmp_path / f'r18_seed{seed}', 50 + seed, seed) for seed in (0, 1, 2)]
    runs += [run_at(tmp_path / 'faster', 7, 3, rate=2), run_at(tmp_path / 'edited code', 8)]
    for _ in range(2):
        result = mmorbit.compare(*runs, runs[0], *tmp_path.glob('out'), out=tmp_path / 'out')
        assert result.table == [
            ['run', 'runs', 'split', 'images', 'AP'],
            ['r18', '3', 'test', '9', '51.00 ± 1.00'],
            ['faster', '1', 'test', '9', '7.00'],
            ['edited code', '1', 'test', '9', '8.00'],
        ]
    assert r'r18 & 3 & test & 9 & 51.00 $\pm$ 1.00 \\' in (tmp_path / 'out/table.tex').read_text()


def test_names_stay_text(tmp_path, capsys):
    run, out = run_at(tmp_path / '=[b]_$x$|<i>&\\input{a}\x1b', 1), tmp_path / 'out'
    assert main(['compare', str(run), '--out', str(out)]) == 0
    shown = r'=[b]_$x$|<i>&\input{a}\x1b'
    assert shown in capsys.readouterr().out
    assert shown in ElementTree.parse(out / 'AP.svg').getroot().itertext()
    assert r'=\[b\]\_\$x\$\|\<i\>\&\\input{a}' in (out / 'table.md').read_text()
    assert r'\textgreater{}\&\textbackslash{}input\{a\}' in (out / 'table.tex').read_text()
    assert "\n'=[b]" in (out / 'table.csv').read_text()


def test_what_cannot_be_compared_is_named(tmp_path, error_line):
    run, out = run_at(tmp_path / 'run', 1), ['--out', tmp_path / 'out']
    assert 'holds no scores' in error_line('compare', run, tmp_path / 'none', *out)
    assert 'No run has mAP' in error_line('compare', run, *out, '--columns', 'mAP')
    put(run / 'metrics.json', '[1]')
    assert 'damaged' in error_line('compare', run, *out)


def test_operations_and_parameters_are_those_of_the_layers(tiny_run):
    model = built_model(path := tiny_run / 'model.safetensors', read_description(path))
    products = []
    for layer in model.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(
                lambda layer, _, out: products.append(out.numel() * layer.weight[0].numel())
            )
    model(torch.zeros(1, 3, 64, 64))  # the size that it resizes to
    parameters, operations, _ = cost_of(path, 200, 'cpu')
    assert operations * 1e9 == pytest.approx(sum(products))
    assert parameters * 1e6 == pytest.approx(sum(one.numel() for one in model.parameters()))
