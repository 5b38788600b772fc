"""The review page in a real browser, and training on what it saves."""

import json
import shutil
import time

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from rasterio.warp import transform

import mmorbit
from mmorbit.api.arguments import source_of
from mmorbit.io.readers import open_product

SHIPS = [(20, 20, 40, 26), (70, 40, 76, 50), (100, 100, 112, 106), (650, 450, 680, 456)]
MARKUP = '</script><img src=x onerror=document.title=1>'


@pytest.fixture(scope='module')
def browser():
    with sync_playwright() as playwright:
        installed = shutil.which('chromium') or shutil.which('google-chrome')
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def review(browser, model, tmp_path):
    context, faults = browser.new_context(offline=True), []

    def open_page(scene, **options):
        mmorbit.predict(model, scene, out=tmp_path / 'out', warn=print, **options)
        alone = shutil.copy(tmp_path / 'out/review.html', tmp_path / 'alone.html')
        page = context.new_page()
        page.on('pageerror', lambda error: faults.append(error))
        page.on('requestfailed', lambda request: faults.append(request.url))
        page.goto(alone.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def column(page, name):
    number = page.locator('th').all_text_contents().index(name) + 1
    return page.locator(f'td:nth-child({number})').all_text_contents()


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press('s')
    download.value.save_as(path)
    return path


def test_it_sorts_filters_and_shows_names_as_text(review, geotiff, sea, tmp_path):
    (east,), (north,) = transform(32731, 4326, [500_300], [5e6 - 230])
    ais = tmp_path / '<img src=x>.csv'
    ais.write_text(
        f'mmsi,time,lon,lat,sog,name\n219000001,2024-06-30 05:30,{east},{north},0,{MARKUP}'
    )
    scene = geotiff(sea(SHIPS, (500, 700)), '<img src=x onerror=document.title=1>.tif')
    page = review(scene, ais=ais, time='2024-06-30 05:30')
    assert set(column(page, 'scene')) == {str(scene)} and MARKUP in column(page, 'name')
    assert page.title() == 'Review of detections' and ais.name in page.inner_text('details')
    assert page.evaluate('[...document.images].map((one) => one.naturalWidth > 0)') == [True] * 4
    for descending in (False, True):
        page.get_by_role('button', name='length').click()
        lengths = list(map(float, column(page, 'length')))
        assert lengths == sorted(set(lengths), reverse=descending)
    page.select_option('#status', 'silent')
    assert column(page, 'status') == ['silent'] * 3
    page.select_option('#status', '')
    page.locator('#search').press_sequentially('script')  # with an r and an s, which are keys
    assert column(page, 'mmsi') == ['219000001'] and column(page, 'decision') == ['undecided']
    page.fill('#search', '')
    size = page.locator('#map').bounding_box()
    page.click('#map', position={'x': size['width'] - 9, 'y': size['height'] - 9})
    expect(page.locator('[aria-selected=true]')).to_contain_text(f'{max(lengths):g}')


def test_decisions_become_targets_and_hard_negatives(review, geotiff, sea, tmp_path):
    pixels = sea(SHIPS, (500, 700))
    for rank, (x1, y1, x2, y2) in enumerate(SHIPS):
        pixels[y1:y2, x1:x2] = 1300 - 100 * rank
    page = review(scene := geotiff(pixels))
    with pytest.raises(mmorbit.MMOrbitError, match='holds no decision'):
        mmorbit.check(saved(page, tmp_path / 'none.json'))
    for key in ('a', 'a', 'u', 'r', 'ArrowDown', 'R'):
        page.keyboard.press(key)
    page.reload()
    assert column(page, 'decision') == ['accepted', 'rejected', 'undecided', 'rejected']

    decisions = saved(page, tmp_path / 'moved/decisions.json')
    scene.move_into(tmp_path / 'moved')
    near, far = sorted(source_of(decisions, {}).index().images, key=lambda one: -len(one.targets))
    with open_product(near.file) as chip:
        inside = [(chip.read(tuple(map(int, one.box))), one.crowd) for one in near.targets]
        assert [(one.sum(), crowd) for one, crowd in inside] == [
            (120 * 1300, False),
            (72 * 1100, True),
        ]
        assert (chip.read() == 1200).sum() == 60
    with open_product(far.file) as chip:
        assert not far.targets and (chip.read() == 1000).sum() == 180
        assert chip.spacing == pytest.approx((10, 10), rel=0.01)

    (tmp_path / 'moved' / scene.name).unlink()
    with pytest.raises(
        mmorbit.MMOrbitError, match=r'decisions\.json is of .*scene\.tif, which is gone'
    ):
        mmorbit.check(decisions)


def test_it_stays_quick_with_5000_detections(review, geotiff, sea, tmp_path):
    corners = 8 + 20 * np.indices((100, 50)).reshape(2, -1).T
    page = review(geotiff(sea(np.c_[corners, corners + 4], (1000, 2000))))
    started = time.perf_counter()
    page.reload()
    expect(page.locator('#counts')).to_contain_text('5000 of 5000 shown')
    page.get_by_role('button', name='length').click()
    for key in ['End', *['r', 'ArrowUp', 'ArrowUp'] * 10]:
        page.keyboard.press(key)
    expect(page.locator('[aria-selected=true]')).to_be_in_viewport()
    assert time.perf_counter() - started < 30  # generous, for a busy machine
    assert page.locator('tr').count() < 30
    (told,) = json.loads(saved(page, tmp_path / 'd.json').read_bytes())['scenes']
    assert sum(one['decision'] == 'rejected' for one in told['detections']) == 10
