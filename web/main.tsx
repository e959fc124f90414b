/*! Bundled with React (MIT), Prism (MIT) and d3-array (ISC, copyright Mike Bostock). */
import { createRoot } from "react-dom/client";
import { FileApp } from "./app/FileApp";
import { LiveApp } from "./app/LiveApp";
import "./style/index.css";

const dataElement = document.getElementById("responses");
createRoot(document.getElementById("root") as HTMLElement).render(
  dataElement ? <FileApp dataElement={dataElement} /> : <LiveApp />,
);
