console.log("The service worker is up");
