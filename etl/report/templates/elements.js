// Building blocks. Strings become text nodes and are never parsed as markup.
"use strict";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const quiet = (text) => html("p", { class: "quiet" }, text);

const thousands = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const twoDigits = (number) => number.toLocaleString("en-US", { maximumSignificantDigits: 2 });
const percent = (share) => `${share < 0.1 ? twoDigits(100 * share) : Math.round(100 * share)}%`;

// Draws a long list a page at a time. Gives the function that sets its items.
function pagedList(list, moreButton, drawItem) {
  const pageSize = 100;
  let items = [];
  function addPage() {
    const start = list.children.length;
    list.append(...items.slice(start, start + pageSize).map(drawItem));
    moreButton.hidden = list.children.length >= items.length;
    return list.children[start];
  }
  moreButton.addEventListener("click", () => addPage().querySelector("a")?.focus());
  return (newItems) => {
    items = newItems;
    list.replaceChildren();
    list.scrollTop = 0;
    addPage();
  };
}
