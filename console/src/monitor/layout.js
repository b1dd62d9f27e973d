// Where stages and their operators go. Both are trees, with their inputs below them.

/**
 * @import {Operator, Stage} from "./info.js"
 *
 * @typedef {{stage: Stage, x: number, y: number, width: number, height: number}} Frame
 * @typedef {Frame & {operator: Operator, key: string, parent?: Card}} Card
 * @typedef {{cards: Card[], frames: Frame[], width: number, height: number}} Layout
 */

const CARD = { width: 236, height: 66, withoutDetail: 48 };
const GAP = { x: 20, y: 20 };
const FRAME = { padding: 14, head: 40, gap: 36, leastWidth: 350 };

/**
 * @param {Stage} stage
 * @returns {Layout} from 0, 0
 */
function layOutOperators(stage) {
  /** @type {Card[]} */
  const cards = [];
  /** @type {Map<Card, Card[]>} */
  const inputs = new Map();
  for (const [i, operator] of stage.operators.entries()) {
    const parent = operator.parent === undefined ? undefined : cards[operator.parent];
    const y = parent ? parent.y + parent.height + GAP.y : FRAME.head;
    const height = operator.detail ? CARD.height : CARD.withoutDetail;
    cards.push({ operator, key: `${stage.stageId}.${i}`, x: 0, y, width: CARD.width, height, stage, parent });
    inputs.set(cards[i], []);
    if (parent) inputs.get(parent)?.push(cards[i]);
  }
  const leaves = cards.filter((card) => inputs.get(card)?.length === 0);
  const inner = leaves.length * (CARD.width + GAP.x) - GAP.x;
  const width = Math.max(inner + 2 * FRAME.padding, FRAME.leastWidth);
  leaves.forEach((card, i) => (card.x = (width - inner) / 2 + i * (CARD.width + GAP.x)));
  for (const card of cards.toReversed()) {
    const below = inputs.get(card) ?? [];
    if (below.length > 0) card.x = (below[0].x + below[below.length - 1].x) / 2;
  }
  const frame = {
    stage,
    x: 0,
    y: 0,
    width,
    height: Math.max(FRAME.head, ...cards.map((card) => card.y + card.height + FRAME.padding)),
  };
  return { cards, frames: [frame], width, height: frame.height };
}

/**
 * @param {Layout} layout
 * @param {number} x
 * @param {number} y
 */
function move({ cards, frames }, x, y) {
  for (const box of [...cards, ...frames]) Object.assign(box, { x: box.x + x, y: box.y + y });
}

/**
 * @param {Stage} stage
 * @returns {Layout}
 */
export function layOut(stage) {
  const own = layOutOperators(stage);
  /** @param {Stage} sender lies below the operator that receives its rows, so that their edges do not cross */
  const place = ({ operators }) =>
    own.cards.find(({ operator }) => operator.exchange === operators[0]?.exchange)?.x ?? 0;
  const below = stage.subStages.toSorted((a, b) => place(a) - place(b)).map(layOut);
  const belowWidth = below.reduce((sum, { width }) => sum + width + FRAME.gap, -FRAME.gap);
  const width = Math.max(own.width, belowWidth);
  const top = own.height + FRAME.gap;
  move(own, (width - own.width) / 2, 0);
  let left = (width - belowWidth) / 2;
  for (const layout of below) {
    move(layout, left, top);
    left += layout.width + FRAME.gap;
  }
  return {
    cards: [own, ...below].flatMap(({ cards }) => cards),
    frames: [own, ...below].flatMap(({ frames }) => frames),
    width,
    height: Math.max(own.height, ...below.map(({ height }) => top + height)),
  };
}
