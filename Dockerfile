FROM python:3.12-slim

WORKDIR /app
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir --quiet .

# Hugging Face Spaces run as user 1000.
RUN useradd --create-home --uid 1000 claimcourt
USER 1000
ENV HOME=/home/claimcourt
# Plan the books now, so that a container starts at once.
RUN claimcourt book

EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
CMD ["claimcourt", "serve", "--host", "0.0.0.0", "--port", "8000"]
