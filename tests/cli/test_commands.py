import json
import pickle
import re

import pytest

from mmorbit.autoconfig.loading import load_config
from mmorbit.cli import main


def scores(config, checkpoint, folder, *extra):
    assert main(['test', config, str(checkpoint), '--work-dir', str(folder), *extra]) == 0
    return json.loads((folder / 'metrics.json').read_text())


def test_training_prints_a_few_lines_and_logs_the_rest(tiny_config, tmp_path, capsys):
    assert main(['train', tiny_config, '--work-dir', str(tmp_path), '--amp', '--resume']) == 0
    printed = capsys.readouterr().out
    assert len(printed.splitlines()) < 12 and 'step 1/3: loss' in printed
    assert 'epoch 2: val_loss' in printed
    assert 'AspectRatioAnchorGenerator' in next(tmp_path.glob('*/*.log')).read_text()


def test_the_logs_eta_is_within_the_time_limit(tiny_config, tmp_path):
    stops_early = ['custom_hooks.0.patience=1', 'custom_hooks.0.min_delta=1e9']
    settings = ['train_cfg.max_epochs=1000000', 'default_hooks.logger.interval=1', *stops_early]
    limited = ['--work-dir', str(tmp_path), '--max-minutes', '5']
    assert main(['train', tiny_config, *limited, '--cfg-options', *settings]) == 0
    log = next(tmp_path.glob('*/*.log')).read_text()
    etas = re.findall(r'Epoch\(train\).* eta: (.+?)  ', log)
    assert etas and all(re.fullmatch(r'0:0[0-4]:\d\d', eta) for eta in etas)


def test_training_learns(tiny_config, tmp_path):
    # With augmentation, so small a network learns too slowly to pass on every processor.
    settings = {
        'train_dataloader.sampler.samples': 640,
        'train_cfg.max_epochs': 1,
        'optim_wrapper.optimizer.lr': 0.004,
    }
    config = load_config(tiny_config, settings, str(tmp_path))
    del config.train_dataloader.dataset.pipeline[2:4]
    config.dump(plain := tmp_path / 'plain.py')
    assert main(['train', str(plain)]) == 0
    seen = ['--cfg-options', 'test_dataloader.dataset.split=train']
    assert scores(tiny_config, tmp_path, tmp_path, *seen)['AP50'] > 50


def test_both_forms_of_a_model_give_the_same_detections(tiny_config, tiny_run, tmp_path, capsys):
    found = []
    for name in ('model.safetensors', 'best.pth'):
        metrics = scores(tiny_config, tiny_run / name, tmp_path, '--out', str(tmp_path / 'out.pkl'))
        dumped = pickle.loads((tmp_path / 'out.pkl').read_bytes())
        found.append([image['pred_instances']['bboxes'].tolist() for image in dumped])
    assert found[0] == found[1] and found[0][0]
    assert metrics['per_class']['plate'].keys() >= {'AP50', 'AP', 'VOC_AP50', 'AP75', 'AR100'}
    assert f'{metrics["AP50"]:.2f}' in capsys.readouterr().out
    assert len(list(tmp_path.glob('detections/*.jpg'))) == 4


def test_mmdets_tta_and_show_dir(tiny_config, tiny_run, tmp_path):
    assert 'AP' in scores(tiny_config, tiny_run, tmp_path, '--tta')
    scores(tiny_config, tiny_run, tmp_path, '--show-dir', 'shown')
    assert len(list(tmp_path.glob('*/shown/*.png'))) == 4


def test_mstar_trains_from_its_folder(mstar_tree, tmp_path):
    small = [
        'model.backbone.init_cfg=None',
        'model.backbone.base_channels=4',
        'model.neck.in_channels=[32]',
        'model.neck.out_channels=32,8,8,8,8,8',
        'model.bbox_head.in_channels=32,8,8,8,8,8',
        'train_dataloader.sampler.samples=2',
        'train_cfg.max_epochs=1',
    ]
    data = ['--data', str(mstar_tree)]
    assert (
        main(
            [
                'train',
                'ssd_resnet_mstar',
                *data,
                '--work-dir',
                str(tmp_path),
                '--cfg-options',
                *small,
            ]
        )
        == 0
    )
    assert list(scores('ssd_resnet_mstar', tmp_path, tmp_path, *data)['per_class']) == [
        '2S1',
        'D7',
        'T62',
    ]


class TestOneLineErrors:
    @pytest.fixture(autouse=True)
    def in_scratch_folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    def test_unknown_config(self, error_line):
        assert 'ssd_resnet_go,' in error_line('train', 'ssd_resnet')

    def test_missing_folder(self, error_line):
        assert 'nowhere' in error_line('train', 'ssd_resnet_mstar', '--data', 'nowhere')

    def test_unreadable_chip(self, error_line, mstar_tree):
        chip = mstar_tree / '17_DEG/D7/HB2.png'
        chip.write_bytes(chip.read_bytes()[:500])
        assert f'Cannot read {chip}' in error_line(
            'train', 'ssd_resnet_mstar', '--data', mstar_tree
        )

    def test_unreachable_weights(self, error_line, mstar_tree, monkeypatch):
        monkeypatch.setattr('huggingface_hub.constants.HF_HUB_OFFLINE', True)
        source = 'model.backbone.init_cfg.source=timm/not-cached'
        line = error_line(
            'train', 'ssd_resnet_mstar', '--data', mstar_tree, '--cfg-options', source
        )
        assert 'Cannot download timm/not-cached' in line and 'local file' in line

    @pytest.mark.parametrize('name', ['best.pth', 'model.safetensors'])
    def test_truncated_model(self, error_line, tiny_config, tiny_run, tmp_path, name):
        (tmp_path / name).write_bytes((tiny_run / name).read_bytes()[:9000])
        assert 'damaged' in error_line('test', tiny_config, name)

    def test_model_for_other_classes(self, error_line, tiny_run, mstar_tree):
        line = error_line('test', 'ssd_resnet_mstar', tiny_run, '--data', mstar_tree)
        assert 'detects dihedral, plate, cylinder, but the data has 2S1' in line

    def test_checkpoint_of_another_network(self, error_line, tiny_config, tiny_run):
        wider = ['--cfg-options', 'model.bbox_head.anchor_generator.ratios=[1]']
        assert 'does not fit' in error_line('test', tiny_config, tiny_run / 'best.pth', *wider)

    def test_resuming_from_weights_alone(self, error_line, tiny_config, tiny_run):
        assert 'last.pth' in error_line('train', tiny_config, '--resume', tiny_run / 'best.pth')
