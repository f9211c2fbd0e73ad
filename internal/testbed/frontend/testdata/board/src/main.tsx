import { createRoot } from "react-dom/client";
import { Board } from "./board";
import { Checkout, Report } from "./pages";
import { Signup } from "./signup";

createRoot(document.getElementById("root")!).render(
  <main>
    <Report />
    <Checkout />
    <Signup />
    <Board />
  </main>,
);
