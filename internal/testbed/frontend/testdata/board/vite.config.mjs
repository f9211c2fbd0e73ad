import react from "@vitejs/plugin-react";

/** Accepts the form, in place of a back end. */
function accept(server) {
  server.middlewares.use("/api/signup", (_, response) => response.end("{}"));
}

export default {
  plugins: [react(), { name: "api", configureServer: accept, configurePreviewServer: accept }],
  build: { sourcemap: true },
};
