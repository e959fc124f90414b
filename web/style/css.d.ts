// esbuild loads imported style sheets, which have no exports.
declare module "*.css";
