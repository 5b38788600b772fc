import re

import pytest
import torch

import mmorbit
from mmorbit.engine.distilling import _unlikeness
from mmorbit.errors import MMOrbitError
from mmorbit.models import RotatedCentreHead


def test_the_loss_draws_a_head_to_its_teachers_maps():
    torch.manual_seed(0)
    student, teacher = (RotatedCentreHead(1, 8) for _ in 'st')
    teacher.conv_centres.bias.data += 5
    teacher.conv_sides.bias.data += torch.tensor([0.5, -0.3, 0.5, -0.3])
    maps, optimizer = [torch.randn(2, 8, 6, 6)], torch.optim.Adam(student.parameters(), 0.03)
    taught = [one.detach() for one in teacher(maps)]
    for _ in range(120):
        optimizer.zero_grad()
        _unlikeness(student, student(maps), taught).backward()
        optimizer.step()
    centres, _, boxes = student(maps)
    assert abs(centres.sigmoid() - taught[0].sigmoid()).mean() < 0.05
    assert abs(boxes - taught[2])[:, :4].mean() < 1


def test_a_run_learns_from_a_teacher_with_its_kind_of_head(root, tmp_path):
    def train(name, teacher=None):
        options = {'train_dataloader.sampler.samples': 3, 'default_hooks.logger.interval': 1}
        options['custom_hooks'] = [dict(type='DistillingHook', teacher=teacher)]
        recipe = root / 'tests/tiny_sar_fast_config.py'
        return mmorbit.train(recipe, work_dir=tmp_path / name, epochs=1, cfg_options=options)

    run = train('student', str(train('teacher').model))
    assert re.search(r'loss_teacher: \d', next(run.work_dir.glob('*/*.log')).read_text())
    assert mmorbit.Detector(run).description.network['type'] == 'SingleStageDetector'
    with pytest.raises(MMOrbitError, match='same centre head'):
        train('other', 'spacecraft-parts')
