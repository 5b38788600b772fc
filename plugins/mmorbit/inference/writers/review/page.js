// Text from files reaches the page only through textContent.
const $ = (id) => document.getElementById(id);
const { key, scenes, detections } = JSON.parse($('data').textContent);
const COLOURS = {
  silent: '#ff5c5c', broadcasting: '#4cd97b', fixed: '#5cb3ff', ghost: '#c792ea', unknown: '#ffd166',
};
const DECISIONS = ['undecided', 'accepted', 'rejected'];
const COLUMNS = [
  'id', 'decision', 'status', 'score', 'length', 'mmsi', 'name', 'type', 'confidence', 'zone',
  'shore_distance', 'scene',
].filter((name) => name === 'decision' || detections.some((one) => one[name] !== null));
const ROW = 46; // pixels; only the rows in view exist
const picture = new Image();
let shown = [], chosen, scene, view, order = { name: 'id', sign: 1 };
const history = [];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function stored(decisions) {
  try {
    return decisions ? localStorage.setItem(key, decisions) : localStorage.getItem(key);
  } catch {
    return null; // the browser keeps nothing, and only saving does
  }
}

function arrange() {
  const words = $('search').value.trim().toLowerCase();
  const filters = ['status', 'zone', 'decision'].filter((name) => $(name).value);
  const { name, sign } = order;
  shown = detections.filter(
    (one) => one.text.includes(words) && filters.every((by) => one[by] === $(by).value),
  );
  shown.sort(({ [name]: a }, { [name]: b }) =>
    (a === null) - (b === null) || sign * ((a > b) - (a < b)));
  for (const cell of $('head').cells) {
    cell.ariaSort = cell.textContent !== name ? null : sign > 0 ? 'ascending' : 'descending';
  }
  choose(shown[0]);
}

function choose(one) {
  chosen = one;
  const list = $('list'), top = shown.indexOf(one) * ROW;
  const least = top + ROW + $('head').offsetHeight - list.clientHeight;
  drawRows();
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), top);
  drawRows();
  const count = (decision) => detections.filter((other) => other.decision === decision).length;
  $('counts').textContent =
    `${shown.length} of ${detections.length} shown, ${count('accepted')} accepted, ${count('rejected')} rejected`;
  $('crop').style.visibility = one ? '' : 'hidden';
  $('facts').textContent = one ? factsOf(one) : 'No detection to show.';
  if (one) drawCrop(one);
  if (one && scene !== scenes[one.sceneNumber]) {
    scene = scenes[one.sceneNumber];
    picture.src = scene.picture;
    view = { x: scene.width / 2, y: scene.height / 2, zoom: 1 };
  } else if (one && view.zoom > 1) {
    Object.assign(view, { x: one.x, y: one.y });
  }
  drawMap();
}

function factsOf(one) {
  const lines = {
    [`${one.class} ${one.id}`]: `${one.status}, ${one.decision}`,
    place: one.latitude === null ? null : `${one.latitude.toFixed(5)}, ${one.longitude.toFixed(5)}`,
    length: one.length && `${one.length} ${one.unit}`,
    AIS: one.mmsi && [one.mmsi, one.name, one.type, one.ais_length && `${one.ais_length} m`].filter(Boolean).join(', '),
    'off its track': one.mmsi && `${one.distance} m`,
    structure: one.structure,
    'dates seen': one.dates_seen > 1 && one.dates_seen,
    time: one.acquired,
  };
  return Object.entries(lines).filter(([, told]) => told).map((line) => line.join(': ')).join('\n');
}

function drawCrop({ window: [x1, y1, x2, y2], bbox: [x, y, width, height], corners, crop }) {
  $('crop').setAttribute('viewBox', [x1, y1, x2 - x1, y2 - y1].join(' '));
  const image = { href: crop, x: x1, y: y1, width: x2 - x1, height: y2 - y1 };
  for (const [name, value] of Object.entries(image)) $('pixels').setAttribute(name, value);
  const upright = [x, y, x + width, y, x + width, y + height, x, y + height];
  $('outline').setAttribute('points', (corners ?? upright).join(' '));
}

function drawRows() {
  const first = Math.min(Math.floor($('list').scrollTop / ROW), shown.length);
  const last = Math.min(first + Math.ceil($('list').clientHeight / ROW) + 1, shown.length);
  const gap = (rows) => element('tr', { style: `height: ${rows * ROW}px` });
  const rows = shown.slice(first, last).map((one) => element(
    'tr',
    { className: one.decision, ariaSelected: one === chosen, style: `height: ${ROW}px`, onclick: () => choose(one) },
    element('td', {}, element('img', { src: one.crop, alt: '' })),
    ...COLUMNS.map((name) => element('td', {
      textContent: one[name], title: one[name] ?? '', style: name === 'status' ? `color: ${COLOURS[one.status]}` : '',
    })),
  ));
  $('rows').replaceChildren(gap(first), ...rows, gap(shown.length - last));
}

const scale = () => view.zoom * Math.min($('map').clientWidth / scene.width, $('map').clientHeight / scene.height);
const inScene = () => shown.filter((one) => scenes[one.sceneNumber] === scene);
const pointed = (event) => ({
  x: view.x + (event.offsetX - $('map').clientWidth / 2) / scale(),
  y: view.y + (event.offsetY - $('map').clientHeight / 2) / scale(),
});

function drawMap() {
  if (!scene) return;
  const map = $('map'), pen = map.getContext('2d'), size = scale();
  map.width = map.clientWidth * devicePixelRatio;
  map.height = map.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(map.clientWidth / 2 - view.x * size, map.clientHeight / 2 - view.y * size);
  if (picture.naturalWidth) pen.drawImage(picture, 0, 0, scene.width * size, scene.height * size);
  const mark = ({ x, y }, colour, half) => {
    pen.strokeStyle = colour;
    pen.strokeRect(x * size - half, y * size - half, 2 * half, 2 * half);
  };
  for (const one of inScene()) mark(one, one.decision === 'rejected' ? 'grey' : COLOURS[one.status], 4);
  pen.lineWidth = 2;
  if (chosen) mark(chosen, 'white', 9);
}

function step(rows) {
  choose(shown[Math.max(Math.min(shown.indexOf(chosen) + rows, shown.length - 1), 0)]);
}

function settle(one, decision) {
  one.decision = decision;
  stored(detections.map((other) => DECISIONS.indexOf(other.decision)).join(''));
}

function decide(decision) {
  if (!chosen) return;
  history.push([chosen, chosen.decision]);
  settle(chosen, decision);
  step(1);
}

function undo() {
  if (!history.length) return;
  const [one, decision] = history.pop();
  settle(one, decision);
  choose(one);
}

function save() {
  const saved = scenes.map(({ picture, ...told }) => ({ ...told, detections: [] }));
  for (const { crop, window, text, sceneNumber, ...told } of detections) saved[sceneNumber].detections.push(told);
  const file = new Blob([JSON.stringify({ mmorbit_review: 1, scenes: saved }, null, 1)]);
  element('a', { href: URL.createObjectURL(file), download: 'decisions.json' }).click();
}

const earlier = stored() ?? '';
detections.forEach((one, number) => {
  one.decision = DECISIONS[earlier[number] ?? 0];
  one.text = ['mmsi', 'name', 'type', 'structure', 'scene', 'class'].map((name) => one[name]).join('\n').toLowerCase();
});
for (const name of ['status', 'zone', 'decision']) {
  const values = name === 'decision' ? DECISIONS : new Set(detections.map((one) => one[name]).filter(Boolean));
  for (const value of values) $(name).add(new Option(value));
  $(name).onchange = () => { $(name).blur(); arrange(); };
}
$('head').append(element('th'), ...COLUMNS.map((name) => element('th', {}, element('button', {
  textContent: name,
  onclick: () => { order = { name, sign: order.name === name ? -order.sign : 1 }; arrange(); },
}))));

const accept = () => decide('accepted'), reject = () => decide('rejected');
for (const [id, onclick] of Object.entries({ accept, reject, undo, save })) $(id).onclick = onclick;
const KEYS = {
  a: accept, r: reject, u: undo, s: save,
  arrowdown: () => step(1), arrowup: () => step(-1), pagedown: () => step(10), pageup: () => step(-10),
  home: () => step(-Infinity), end: () => step(Infinity),
};
onkeydown = (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (event.target.matches('input, select')) {
    if (event.key === 'Enter') event.target.blur();
  } else if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
};

let dragged = 0;
$('map').onpointerdown = () => { dragged = 0; };
$('map').onpointermove = (event) => {
  if (!event.buttons || !scene) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  view.x -= event.movementX / scale();
  view.y -= event.movementY / scale();
  drawMap();
};
$('map').onclick = (event) => {
  if (dragged > 4 || !inScene().length) return;
  const { x, y } = pointed(event), distance = (one) => Math.hypot(one.x - x, one.y - y);
  choose(inScene().reduce((best, one) => (distance(one) < distance(best) ? one : best)));
};
$('map').onwheel = (event) => {
  if (!scene) return;
  event.preventDefault();
  const before = pointed(event);
  view.zoom = Math.min(Math.max(view.zoom * 2 ** (-event.deltaY / 300), 1), 64);
  const after = pointed(event);
  view.x += before.x - after.x;
  view.y += before.y - after.y;
  drawMap();
};
$('search').oninput = arrange;
$('list').onscroll = drawRows;
picture.onload = drawMap;
onresize = () => choose(chosen);
arrange();
