// Prism reads `window.Prism.manual` when it loads. Unless it is true, Prism scans the document for
// code elements and rewrites them as HTML.
Object.assign(window, { Prism: { manual: true } });

export {};
