// What the browser keeps between visits. Where it refuses, values last until the page is left.

const unstored = new Map();

export function load(key, otherwise, where = "localStorage") {
  try {
    return unstored.get(key) ?? JSON.parse(window[where].getItem(`mapper.${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** Stores a value, and says whether the browser accepted it. */
export function store(key, value, where = "localStorage") {
  try {
    window[where].setItem(`mapper.${key}`, JSON.stringify(value));
    unstored.delete(key);
    return true;
  } catch {
    unstored.set(key, value);
    return false;
  }
}
