from mmorbit.engine import MaskF1Metric
from mmorbit.transforms import RandomView, TargetMosaic


def test_stored_configs_keep_their_settings():
    mosaic = TargetMosaic(variety=(0.3, 0.2), decoy_prob=0.7)
    assert (mosaic.aug_prob, mosaic.hard_negative_prob) == ((0.3, 0.2), 0.7)
    view = RandomView(64, least_pixels=3, close_up_prob=0.4)
    assert (view.min_area, view.refinement_prob) == (3, 0.4)
    assert MaskF1Metric(least_pixels=5).min_area == 5


def test_an_option_wins_over_the_config_under_either_name():
    assert TargetMosaic(decoy_prob=0.1, hard_negative_prob=0.2).hard_negative_prob == 0.2
    assert TargetMosaic(hard_negative_prob=0.1, decoy_prob=0.2).hard_negative_prob == 0.2
