# sar_ships for a GPU, which takes squares faster than the cores can make them.
_base_ = 'sar_ships.py'

side = 448  # fixed, since the replay would shrink a larger square
# Each new square is shown beside three recent ones, all moved by up to a cell.
replay = dict(
    type='CachedMosaic',
    img_scale=(side, side),
    center_ratio_range=(1, 1.01),
    max_cached_images=600,
    pad_val=0,
)
train_dataloader = _base_.train_dataloader
train_dataloader.update(batch_size=12, sampler=dict(samples=6000))
train_dataloader.dataset.pipeline[3].update(side=side, context=(20, 200), harbour_prob=0.4)
train_dataloader.dataset.pipeline.insert(4, replay)
auto_scale_lr = dict(base_batch_size=12)
