// The only way that anything gets into the page: as text nodes and attributes, never as markup.

export const byId = (id) => document.getElementById(id);

const SVG = "http://www.w3.org/2000/svg";
const present = (items) => items.flat(Infinity).filter((item) => item || item === 0);

/** `element("p.muted", {title}, "text", child)`, or `"svg:path"`. What is null or false is left out. */
export function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = tag.startsWith("svg:") ? document.createElementNS(SVG, tag.slice(4)) : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) setAttribute(node, key, value);
  }
  node.append(...present(children));
  return node;
}

export const dot = (tone) => element("span.dot", { style: tone && `--tone: var(--${tone})` });

/** Changes only what differs, so that focus, selected text and a click under way all survive. */
export function fill(parent, ...children) {
  const wanted = present(children).map((item) => (item instanceof Node ? item : new Text(item)));
  const keys = new Set(wanted.map(keyOf));
  for (const node of [...parent.childNodes]) if (!keys.has(keyOf(node))) node.remove();
  wanted.forEach((node, place) => {
    const old = parent.childNodes[place];
    if (old?.nodeName === node.nodeName && keyOf(old) === keyOf(node)) patch(old, node);
    else parent.insertBefore(node, old ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

/** Like `fill`, and hides the parent if that leaves it empty. */
export function fillOrHide(parent, ...children) {
  fill(parent, ...children);
  parent.hidden = !parent.firstChild;
}

/** Takes pairs of value and label. An open list is left alone unless its choices change. */
export function fillSelect(select, choices, value) {
  fill(select, choices.map(([value, label]) => element("option", { value }, label)));
  if (select.value !== value) select.value = value;
}

const keyOf = (node) => node.dataset?.key;

function patch(old, node) {
  if (old.isEqualNode(node)) return;
  if (old instanceof Text) {
    old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) setAttribute(old, name, value);
  fill(old, [...node.childNodes]);
}

function setAttribute(node, name, value) {
  if (name === "style") node.style.cssText = value; // the policy forbids the attribute itself
  else node.setAttribute(name, value);
}
