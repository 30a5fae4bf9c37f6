// What outlasts a reload. A browser may forbid its stores, and the page then simply starts afresh.

export function recall(store, key) {
  try {
    return JSON.parse(window[store].getItem(key));
  } catch {
    return null;
  }
}

export function remember(store, key, value) {
  try {
    window[store].setItem(key, JSON.stringify(value));
  } catch {}
}
