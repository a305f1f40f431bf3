// Builds elements. Strings only ever become text nodes and attributes, so data is never markup.

const byId = id => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    element.setAttribute(name, value);
  for (const child of children.flat(Infinity))
    if (child !== null && child !== undefined && child !== false)
      element.append(child);
  return element;
}

// h("td.number", {title}, "text"): a tag with classes, optional attributes, then children.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  return fill(element, attributes, children);
}

const blankDrawing = byId("drawing").content.firstChild;

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS(blankDrawing.namespaceURI, tag), attributes, children);
}

const show = (id, ...children) => byId(id).replaceChildren(h("div", children));

const exactly = new Intl.NumberFormat("en").format;
const roughly = new Intl.NumberFormat("en", {notation: "compact"}).format;
const counted = (count, noun) => `${exactly(count)} ${noun}${count === 1 ? "" : "s"}`;
const minute = time => time.slice(0, 16).replace("T", " ");
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);
const distinct = values => [...new Set(values)];

// A map from each key to the rows that have it.
function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows)
    (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
  return groups;
}

// Columns that hold numbers are aligned to the right.
function table(headings, rows) {
  const numeric = headings.map((_, i) => rows.some(row => typeof row[i] === "number"));
  const cell = tag => (value, i) =>
    h(numeric[i] ? `${tag}.number` : tag, typeof value === "number" ? exactly(value) : value);
  return h("table", h("thead", h("tr", headings.map(cell("th")))),
           h("tbody", rows.map(row => h("tr", row.map(cell("td"))))));
}

// Options are pairs of a value and its text.
function choice(label, name, options) {
  return h("label", label, h("select", {name}, options.map(([value, text]) => h("option", {value}, text))));
}

// Only a web address becomes a link.
function link(address) {
  return /^https?:\/\//i.test(address) ? h("a", {href: address, rel: "noreferrer"}, address) : address;
}
