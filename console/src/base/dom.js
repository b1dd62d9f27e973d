// Making and updating elements. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  if (name === "style")
    element.style.cssText = value; // the page's policy forbids the attribute
  else element.setAttribute(name, value);
}

/** @param {Child[]} children */
const present = (children) => children.filter((child) => typeof child === "string" || child instanceof Node);

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes | string} attributes a string is the class
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value !== undefined && value !== false && value !== "") {
      setAttribute(element, name, value === true ? "" : String(value));
    }
  }
  element.append(...present(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | string} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function patchNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof HTMLElement || old instanceof SVGElement) || !(fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  patch(old, ...fresh.childNodes);
}

/**
 * As fill(), but it keeps the nodes that are there, and so their focus, selection and listeners. Children are paired
 * by `data-key`, or else in order.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  const olds = [...parent.childNodes];
  const keyed = new Map(olds.map((node) => [keyOf(node), node]));
  const unkeyed = olds.filter((node) => keyOf(node) === null).values();
  const nodes = present(children).map((child) => {
    const fresh = typeof child === "string" ? new Text(child) : child;
    const old = keyOf(fresh) === null ? unkeyed.next().value : keyed.get(keyOf(fresh));
    if (old?.nodeName !== fresh.nodeName) return fresh;
    patchNode(old, fresh);
    return old;
  });
  const kept = new Set(nodes);
  for (const old of olds) if (!kept.has(old)) old.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Listens for clicks on those descendants that have the attribute, whenever they were made.
 * @param {HTMLElement} parent
 * @param {string} attribute
 * @param {(value: string) => unknown} act
 */
export function onClickOf(parent, attribute, act) {
  parent.addEventListener("click", ({ target }) => {
    const value = target instanceof Element ? target.closest(`[${attribute}]`)?.getAttribute(attribute) : null;
    if (typeof value === "string") act(value);
  });
}
