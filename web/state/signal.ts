/** Creates a listener set that notifies React of changes to external state. */
export function createSignal() {
  const listeners = new Set<() => void>();
  return {
    notifyListeners: () => listeners.forEach((listener) => listener()),
    addListener: (listener: () => void) => {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
