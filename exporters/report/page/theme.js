// The theme is the system's, unless the reader has flipped it. The browser remembers a flip, since
// it belongs to the reader and not in a link.

const THEME_KEY = "perfconv-theme";

export function isDarkTheme() {
  return document.documentElement.classList.contains("dark");
}

/**
 * A sandboxed page has no storage, and then forgets the theme.
 * @template Result
 * @param {(storage: Storage) => Result} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/**
 * Sets the theme, now and whenever the button or the system changes it.
 * @param {HTMLElement} button
 * @param {() => void} onChange
 */
export function followTheme(button, onChange) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  const apply = () => {
    const stored = withStorage((storage) => storage.getItem(THEME_KEY));
    classList.toggle("dark", stored ? stored === "dark" : system.matches);
  };
  apply();
  system.addEventListener("change", apply);
  system.addEventListener("change", onChange);
  button.addEventListener("click", () => {
    const isDark = classList.toggle("dark");
    withStorage((storage) => {
      if (isDark === system.matches) storage.removeItem(THEME_KEY);
      else storage.setItem(THEME_KEY, isDark ? "dark" : "light");
    });
    onChange();
  });
}
