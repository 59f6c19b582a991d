// Builds and updates the page. Every string becomes a text node or an attribute's
// value, and nothing here parses HTML, so text from the network cannot become markup.

const handlers = ['onclick', 'onchange', 'oninput', 'onsubmit', 'onkeydown', 'onfocus', 'onblur', 'onpointerenter', 'onpointerleave'];

/** Attributes that an element gets from being used, and so keeps when it is drawn again. */
const ownState = ['aria-busy', 'open'];

/** Makes an HTML element. An attribute or a child that is false, null or undefined is left out. */
export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** Makes an SVG element. */
export const svg = (tag, attributes, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const absent = value => value === false || value === null || value === undefined;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (absent(value)) continue;
    if (name.startsWith('on')) element[name] = value;
    else setAttribute(element, name, value === true ? '' : value);
  }
  for (const node of toNodes(children)) element.append(node);
  return element;
}

function setAttribute(element, name, value) {
  if (name === 'style') element.style.cssText = value; // the content security policy forbids setting the attribute
  else element.setAttribute(name, value);
}

function toNodes(children) {
  return children.flat(Infinity)
    .filter(child => !absent(child) && child !== '')
    .map(child => child instanceof Node ? child : document.createTextNode(child));
}

/**
 * Updates parent's children to match these, changing as little as it can, so that a redraw
 * keeps the focus, the selection and the scroll. Elements with a data-key are matched by it.
 */
export function patch(parent, ...children) {
  const wanted = toNodes(children);
  const spare = Map.groupBy(parent.childNodes, identity);
  const kept = wanted.map(node => {
    const old = spare.get(identity(node))?.shift();
    return old ? update(old, node) : node;
  });
  for (const node of [...spare.values()].flat()) node.remove();

  const focused = document.activeElement;
  kept.forEach((node, i) => parent.childNodes[i] === node || parent.insertBefore(node, parent.childNodes[i] ?? null));
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

const identity = node => `${node.nodeName} ${node.dataset?.key ?? ''}`;

function update(old, node) {
  if (node instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && !ownState.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) === value) continue;
    setAttribute(old, name, value);
    if (name === 'value') old.value = value; // once a field has been edited, it no longer follows the attribute
  }
  for (const name of handlers) {
    if (old[name] !== node[name]) old[name] = node[name];
  }
  patch(old, [...node.childNodes]);
  return old;
}
