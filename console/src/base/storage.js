// What the browser keeps between visits. One that refuses to, or has no room, merely forgets.

/** @param {string} key */
export function recall(key) {
  try {
    return localStorage.getItem(`stretto.${key}`);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string | null} value
 */
export function remember(key, value) {
  try {
    localStorage.removeItem(`stretto.${key}`);
    if (value !== null) localStorage.setItem(`stretto.${key}`, value);
  } catch {
    // nothing depends on it
  }
}
